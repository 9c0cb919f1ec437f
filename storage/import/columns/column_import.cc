#include "storage/import/columns/column_import.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "storage/base/fail.h"
#include "storage/graph/values.h"
#include "storage/import/arrays/array_table.h"
#include "storage/import/columns/row_join.h"
#include "storage/import/columns/text_table.h"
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
    const std::optional<ArrayContainer> container = array_container(file);
    if (container == ArrayContainer::kNpz && array.empty())
      array = array_for_column(file, column_.name);
    if (options_.id_column.empty()) check_order(file);
    container ? read_npy(file, array) : read_text(file);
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

  ColumnWriter start_table(ValueType value_type, std::uint64_t width) {
    column_.value_type = value_type;
    column_.width = static_cast<std::int64_t>(width);
    return target_.start(column_);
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
    ColumnWriter table =
        start_table(options_.value_type.value_or(stream.value_type()), file.width());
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

  void read_text(const Path& path) {
    BlockReader reader(path, [&] { progress_.advance(0); });
    TextTable text(reader, options_,
                   [&](const std::string& id) { return finder_.row_of(id).has_value(); });
    ColumnWriter table = start_table(text.value_type(), text.width());
    const bool joins = !options_.id_column.empty() || is_by_id();
    std::optional<RowJoin> held;
    if (joins || text.has_labels()) held.emplace(target_, rows_, column_.row_bytes());

    std::uint64_t count = 0;
    text.for_each_row([&](std::string_view id, std::span<const std::byte> values) {
      const std::uint64_t row =
          !joins ? count
                 : claim_row(options_.id_column.empty() ? std::to_string(count) : std::string(id),
                             *held);
      if (++count % 1024 == 0) progress_.advance(1024);
      if (row >= rows_) return;
      if (column_.stored_as) check_narrowing(values);
      held ? held->put(row, values) : table.append(values);
    });
    if (joins) {
      require_all(reader.name(), *held);
      note_skipped(reader.name(), count - held->count());
    } else {
      check_row_count(
          reader.name(), count,
          count == rows_ + 1 && !text.has_header()
              ? diagnostic("; for a header, pass {}", option(&ColumnOptions::header, true))
          : count + 1 == rows_ && text.has_header()
              ? diagnostic("; with no header, pass {}", option(&ColumnOptions::header, false))
              : "");
    }
    if (held) write_held(*held, text.labels(), table);
    table.finish();
  }

  // While the line is known, since a row that is held is narrowed only later.
  void check_narrowing(std::span<const std::byte> values) const {
    const RowFormat format(column_);
    std::vector<std::byte> stored(format.stored_bytes());
    try {
      format.store(column_.value_type, values, stored.data());
    } catch (const Error& error) {
      throw Error(ErrorCode::kBadInput, error.message());
    }
  }

  std::uint64_t claim_row(std::string_view id, const RowJoin& held) {
    const std::optional<std::uint64_t> row = finder_.row_of(id);
    if (!row && (options_.skip_unknown || options_.id_column.empty())) return rows_;
    if (!row) {
      fail(ErrorCode::kBadInput, "the graph has no {} with the id {}; {} passes over such rows",
           column_.of_edges ? "edge" : "vertex", quote(id),
           option(&ColumnOptions::skip_unknown, true));
    }
    if (held.has(*row)) fail(ErrorCode::kBadInput, "the id {} has a row already", quote(id));
    return *row;
  }

  void require_all(const std::string& file, const RowJoin& held) const {
    for (std::uint64_t row = 0; row < rows_; ++row) {
      const auto vertex = static_cast<Vertex>(row);
      if (held.has(row) || (!column_.of_edges && graph_.vertices(column_.type).is_removed(vertex)))
        continue;
      const Id id = column_.of_edges ? Id(static_cast<std::int64_t>(row))
                                     : graph_.vertices(column_.type).id_of(vertex);
      check_row_count(file, held.count(),
                      fmt::format("; the id {} has none", quote(to_string(id))));
    }
  }

  // Labels change from the order in which they appeared to the sorted one.
  void write_held(RowJoin& held, const Labels& labels, ColumnWriter& table) const {
    std::vector<std::size_t> numbers(labels.size());
    std::size_t next = 0;
    for (const auto& [label, first_number] : labels) numbers[first_number] = next++;
    held.for_each_slice([&](std::span<std::byte> values) {
      for (std::size_t at = 0; !labels.empty() && at < values.size(); at += column_.row_bytes()) {
        const auto number = static_cast<std::size_t>(load_value(column_.value_type, &values[at]));
        store_value(static_cast<Number>(numbers[number]), column_.value_type, &values[at]);
      }
      table.append(values);
    });
    if (!labels.empty() && target_.on_notice) target_.on_notice(describe_sorted(labels));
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

Column import_column(Writer& writer, const std::function<Column(const ColumnTarget&)>& add,
                     const ColumnOptions& options) {
  MemoryPool& memory = writer.runtime().memory();
  const Reservation room = memory.reserve(
      "importing a column",
      {.least = std::min<std::uint64_t>(memory.most() / 2, 16 << 20), .wish = memory.limit() / 2});
  Column column;
  const auto extend = [&](Draft& draft, const Graph& graph) {
    column = add({.store = draft.store,
                  .graph = graph,
                  .manifest = draft.catalog.manifest,
                  .memory_bytes = room.bytes(),
                  .on_progress = options.on_progress,
                  .on_notice = options.on_notice});
    return fmt::format("import the column {}", quote(column.name));
  };
  writer.commit_extension(extend, options.on_progress);
  return column;
}

}  // namespace edgeloam::storage
