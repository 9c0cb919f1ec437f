#include "storage/import/columns/column_import.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "storage/base/fail.h"
#include "storage/graph/schema.h"
#include "storage/graph/time_unit.h"
#include "storage/graph/values.h"
#include "storage/import/arrays/array_table.h"
#include "storage/import/columns/column_table.h"
#include "storage/import/columns/table_columns.h"
#include "storage/runtime/progress_meter.h"

namespace edgeloam::storage {
namespace {

std::string array_for_column(const Path& npz, const std::string& column) {
  std::vector<std::string> names;
  for (const NamedArray& array : list_arrays(npz)) names.push_back(array.name);
  if (names.size() == 1) return names[0];
  if (std::ranges::count(names, column) != 0) return column;
  fail(ErrorCode::kBadInput, "{} has the arrays [{}]: give the column the name of one",
       npz.string(), fmt::join(names, ", "));
}

class ColumnImporter {
 public:
  ColumnImporter(const ColumnTarget& target, const std::string& name, const ColumnOptions& options)
      : target_(target),
        graph_(target.graph),
        options_(options),
        column_{.name = name,
                .of_edges = options.of_edges,
                .type = (options.of_edges ? find_edge_type : find_vertex_type)(graph_.schema(),
                                                                               options.type),
                .stored_as = options.stored_as},
        rows_(graph_.row_count(column_)),
        finder_(target, column_),
        progress_(target.on_progress, "reading", rows_) {}

  Column import(const Path& file, std::string array) {
    require_edge_ids(graph_.schema(), column_);
    const std::optional<ArrayContainer> container =
        options_.table ? std::nullopt : array_container(file);
    if (container == ArrayContainer::kNpz && array.empty())
      array = array_for_column(file, column_.name);
    if (options_.id_column.empty()) check_order(file);
    container ? read_npy(file, array) : read_table(file);
    return column_;
  }

 private:
  bool is_by_id() const { return options_.order == RowOrder::kById && !column_.of_edges; }

  // Negative unless the vertex has an id that can number a row.
  std::int64_t number_of(std::uint64_t vertex) const {
    const Id id = graph_.vertices(column_.type).id_of(static_cast<Vertex>(vertex));
    return std::holds_alternative<std::int64_t>(id) ? std::get<std::int64_t>(id) : -1;
  }

  void check_order(const Path& file) const {
    if (options_.order != RowOrder::kAuto || column_.of_edges) return;
    bool permuted = false;
    for (std::uint64_t vertex = 0; vertex < rows_; ++vertex) {
      const auto number = static_cast<std::uint64_t>(number_of(vertex));
      if (number >= rows_) return;
      permuted |= number != vertex;
    }
    if (!permuted) return;
    fail(ErrorCode::kBadInput,
         "the ids count from 0, but not in the order of the indices, so the rows of {} may follow "
         "either: give {} or {}",
         file.string(), option(&ColumnOptions::order, RowOrder::kById),
         option(&ColumnOptions::order, RowOrder::kByIndex));
  }

  void note_skipped(const std::string& file, std::uint64_t rows) const {
    if (rows > 0 && target_.on_notice)
      target_.on_notice(
          fmt::format("{}: passed over {} rows whose ids the graph lacks", file, rows));
  }

  // Reads the rows of consecutive vertices, in one call where their ids are consecutive too.
  void read_by_id(const ArrayTable& file, std::uint64_t first, std::span<std::byte> into) const {
    const std::size_t row_bytes = file.row_bytes();
    for (std::uint64_t count = 0; !into.empty();
         first += count, into = into.subspan(count * row_bytes)) {
      const auto row = static_cast<std::uint64_t>(number_of(first));
      if (row >= file.rows()) {
        fail(ErrorCode::kBadInput, "{} has {} rows, and so none for the id {}", file.name(),
             file.rows(),
             quote(to_string(graph_.vertices(column_.type).id_of(static_cast<Vertex>(first)))));
      }
      for (count = 1; count * row_bytes < into.size() && row + count < file.rows() &&
                      std::cmp_equal(number_of(first + count), row + count);)
        ++count;
      file.read(row, into.first(count * row_bytes));
    }
  }

  void check_row_count(const std::string& file, std::uint64_t rows, Diagnostic hint) const {
    if (rows == rows_) return;
    if (hint.empty() && rows > rows_ && !column_.of_edges)
      hint = diagnostic("; if row i is for the id i, and some ids are in no edge, pass {}",
                        option(&ColumnOptions::order, RowOrder::kById));
    fail(ErrorCode::kBadInput, "{} has {} rows, and needs one for each of the {} {}{}", file, rows,
         rows_, column_.of_edges ? "edge ids" : "vertices", hint);
  }

  void read_npy(const Path& path, const std::string& array) {
    constexpr std::size_t kSliceBytes = 2 << 20;
    if (!options_.id_column.empty() || !options_.value_columns.empty()) {
      fail(ErrorCode::kInvalidArgument, "columns are chosen in text, and {} is an array",
           path.string());
    }
    ArrayStream stream(path, array, [&] { progress_.advance(0); }, options_.value_type);
    const ArrayTable file(stream, target_.scratch_folder());
    column_.shape.assign(stream.header().shape.begin() + 1, stream.header().shape.end());
    column_.is_boolean = stream.header().type_code.ends_with("b1") && !options_.value_type;
    column_.value_type = options_.value_type.value_or(stream.value_type());
    column_.width = static_cast<std::int64_t>(file.width());
    column_.missing = missing_of_array(column_);
    ColumnWriter table = target_.start(column_);
    is_by_id() ? stream.allow_any_order(target_.scratch_folder())
               : check_row_count(file.name(), file.rows(), "");
    const std::size_t row_bytes = file.row_bytes();
    std::vector<std::byte> read;
    for (std::uint64_t first = 0, count = 0; first < rows_; first += count) {
      count = std::min(kSliceBytes / row_bytes + 1, rows_ - first);
      read.resize(count * row_bytes);
      is_by_id() ? read_by_id(file, first, read) : file.read(first, read);
      try {
        table.append(read, stream.value_type());
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kInvalidArgument) throw;
        fail(ErrorCode::kBadInput, "{}: {}", file.name(), error.what());
      }
      progress_.advance(count);
    }
    stream.finish();
    note_skipped(file.name(), file.rows() - rows_);
    table.finish();
  }

  void read_table(const Path& path) {
    Feature feature;
    std::optional<ColumnWriter> writer;
    const ColumnTable table(path, options_, finder_, target_, [&](const ColumnTable& so_far) {
      if (!writer) {
        feature = plan(so_far);
        writer.emplace(target_.start(column_));
      }
      if (so_far.rows.rows() <= rows_) write_last_chunk(target_, so_far.rows, feature, *writer);
    });
    if (writer) {
      check_row_count(table.name, table.rows.rows(), "");
      return writer->finish();
    }
    const bool joins = !options_.id_column.empty() || is_by_id();
    const RowPlaces places = joins ? places_of_ids(table) : places_in_order(table);
    feature = plan(table);
    write_feature(target_, table.rows, feature, places, target_.start(column_));
  }

  Feature plan(const ColumnTable& table) {
    Feature feature =
        plan_one_feature({table.rows, table.typer, target_.on_notice}, column_, table.asked);
    column_ = feature.column;
    // The column that it replaces has settled what its numbers are kept as.
    const Column* old = column_like(graph_.schema(), column_);
    if (old != nullptr && !table.asked.value_type && old->kind == ColumnKind::kNumber &&
        column_.kind == old->kind &&
        (old->value_type == ValueType::kFloat64 ||
         (old->value_type == ValueType::kFloat32 && column_.width > 1))) {
      column_.value_type = old->value_type;
      column_.is_boolean = false;
      column_.missing = old->missing;
    }
    return feature;
  }

  // A row of empty cells is a null where the rows come out even so, and else it is padding.
  RowPlaces places_in_order(const ColumnTable& table) const {
    const bool drops_empty = table.rows.rows() != rows_;
    const std::uint64_t count = table.rows.rows() - (drops_empty ? table.empty_rows.size() : 0);
    check_row_count(
        table.name, count,
        count == rows_ + 1 && !table.has_header
            ? diagnostic("; for a header, pass {}", option(&ColumnOptions::header, true))
        : count + 1 == rows_ && table.has_header
            ? diagnostic("; with no header, pass {}", option(&ColumnOptions::header, false))
            : "");
    RowPlaces places(target_.scratch_folder());
    std::uint64_t next = 0;
    for (const StagedTable::Chunk& chunk : table.rows.chunks()) {
      std::vector<std::uint64_t> rows(chunk.rows);
      for (std::size_t row = 0; row < chunk.rows; ++row)
        rows[row] =
            drops_empty && std::ranges::binary_search(table.empty_rows, chunk.first_row + row)
                ? RowFinder::kNone
                : next++;
      places.add(rows);
    }
    return places;
  }

  RowPlaces places_of_ids(const ColumnTable& table) const {
    const auto on_unknown = [&](const StagedTable::Chunk& chunk, std::size_t row, const Id& id) {
      if (options_.skip_unknown || options_.id_column.empty()) return;
      fail(ErrorCode::kBadInput, "{}: the graph has no {} with the id {}; {} passes over such rows",
           table.rows.place(chunk, row), column_.of_edges ? "edge" : "vertex", quote(to_string(id)),
           option(&ColumnOptions::skip_unknown, true));
    };
    const auto on_repeat = [&](const StagedTable::Chunk& chunk, std::size_t row, const Id& id) {
      fail(ErrorCode::kBadInput, "{}: the id {} has a row already", table.rows.place(chunk, row),
           quote(to_string(id)));
    };
    RowPlaces places = places_by_id(target_, column_, table.rows, on_unknown, on_repeat);
    if (places.count() != (column_.of_edges ? rows_ : graph_.vertices(column_.type).vertex_count()))
      refuse_lacking(table, places);
    note_skipped(table.name, table.rows.rows() - places.count());
    return places;
  }

  void refuse_lacking(const ColumnTable& table, const RowPlaces& places) const {
    std::vector<bool> has_row(std::min(rows_, places.count() + (column_.of_edges ? 1 : rows_)));
    for (std::size_t chunk = 0; chunk < table.rows.chunks().size(); ++chunk) {
      for (const std::uint64_t row : places.of(chunk)) {
        if (row < has_row.size()) has_row[row] = true;
      }
    }
    for (std::uint64_t row = 0; row < has_row.size(); ++row) {
      const auto vertex = static_cast<Vertex>(row);
      if (has_row[row] || (!column_.of_edges && graph_.vertices(column_.type).is_removed(vertex)))
        continue;
      const Id id = column_.of_edges ? Id(static_cast<std::int64_t>(row))
                                     : graph_.vertices(column_.type).id_of(vertex);
      check_row_count(table.name, places.count(),
                      fmt::format("; the id {} has none", quote(to_string(id))));
    }
  }

  const ColumnTarget& target_;
  const Graph& graph_;
  const ColumnOptions& options_;
  Column column_;
  std::uint64_t rows_;
  RowFinder finder_;
  ProgressMeter progress_;
};

}  // namespace

Column add_column(const ColumnTarget& target, const std::string& name, const Path& file,
                  const ColumnOptions& options, const std::string& array) {
  ColumnOptions own = options;
  if (own.stored_as && !own.value_type) own.value_type = ValueType::kFloat32;
  return ColumnImporter(target, name, own).import(file, array);
}

std::vector<Column> import_columns(
    Writer& writer, const std::function<std::vector<Column>(const ColumnTarget&)>& add,
    const ColumnOptions& options) {
  MemoryPool& memory = writer.runtime().memory();
  const Reservation room = memory.reserve(
      "importing a column",
      {.least = std::min<std::uint64_t>(memory.most() / 2, 16 << 20), .wish = memory.limit() / 2});
  std::vector<Column> columns;
  const auto extend = [&](Draft& draft, const Graph& graph) {
    columns = add({.store = draft.store,
                   .graph = graph,
                   .manifest = draft.catalog.manifest,
                   .memory_bytes = room.bytes(),
                   .workers = writer.runtime().workers(),
                   .on_progress = options.on_progress,
                   .on_notice = options.on_notice});
    records::Manifest& manifest = draft.catalog.manifest;
    std::vector<std::string> names;
    for (const Column& column : columns) {
      names.push_back(quote(column.name));
      // With no edge to rewrite, a Time can become as fine as the vertices' own.
      if (column.kind != ColumnKind::kTime || column.of_edges ||
          std::ranges::any_of(manifest.edge_types, &records::EdgeType::has_times))
        continue;
      if (manifest.time_unit == 0) manifest.__set_time_unit(static_cast<int>(TimeUnit::kSeconds));
      manifest.time_digits =
          std::max(manifest.time_digits,
                   column.time_digits - digits_of(static_cast<TimeUnit>(manifest.time_unit)));
      manifest.has_early_times = true;
    }
    return fmt::format("import the column{} {}", names.size() > 1 ? "s" : "",
                       fmt::join(names, ", "));
  };
  writer.commit_extension(extend, options.on_progress);
  return columns;
}

}  // namespace edgeloam::storage
