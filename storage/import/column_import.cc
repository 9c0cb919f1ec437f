#include "storage/import/column_import.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "storage/base/fail.h"
#include "storage/base/progress_meter.h"
#include "storage/format/table_writer.h"
#include "storage/graph/id_text.h"
#include "storage/graph/schema.h"
#include "storage/graph/values.h"
#include "storage/import/npy_file.h"
#include "storage/import/text_table.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

class ColumnImporter {
 public:
  ColumnImporter(const Path& store, const Graph& graph, records::Manifest& manifest,
                 const std::string& name, const ColumnOptions& options, const Budget& budget)
      : store_(store),
        graph_(graph),
        manifest_(manifest),
        options_(options),
        budget_(budget),
        column_{.name = name,
                .of_edges = options.of_edges,
                .type = (options.of_edges ? find_edge_type : find_vertex_type)(graph.schema(),
                                                                               options.type)},
        rows_(graph.row_count(column_)),
        progress_(options.on_progress, "reading", rows_) {}

  Column import(const Path& file) {
    const auto is_npy = [](const Path& path) {
      return simplified(path.extension().string()) == "npy";
    };
    if (simplified(file.extension().string()) == "npz")
      fail(ErrorCode::kBadInput, "{} is an archive: save one of its arrays as .npy", file.string());
    if (options_.id_column.empty()) check_order(file);
    is_npy(file) || is_npy(file.stem()) ? read_npy(file) : read_text(file);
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
         "either: give --order id or --order index",
         file.string());
  }

  void note_skipped(const std::string& file, std::uint64_t rows) const {
    if (rows > 0 && options_.on_notice)
      options_.on_notice(
          fmt::format("{}: passed over {} rows whose ids the graph lacks", file, rows));
  }

  // Reads the rows of consecutive vertices, in one call where their ids are consecutive too.
  void read_by_id(const NpyFile& file, const Path& path, std::uint64_t first,
                  std::span<std::byte> into) const {
    const std::size_t row_bytes = file.width() * size_of(file.value_type());
    for (std::uint64_t count = 0; !into.empty();
         first += count, into = into.subspan(count * row_bytes)) {
      const auto row = static_cast<std::uint64_t>(number_of(first));
      if (row >= file.rows()) {
        fail(ErrorCode::kBadInput, "{} has {} rows, and so none for the id {}", path.string(),
             file.rows(),
             quote(to_string(graph_.vertices(column_.type).id_of(static_cast<Vertex>(first)))));
      }
      for (count = 1; count * row_bytes < into.size() && row + count < file.rows() &&
                      std::cmp_equal(number_of(first + count), row + count);)
        ++count;
      file.read(row, into.first(count * row_bytes));
    }
  }

  TableWriter start_table(ValueType value_type, std::uint64_t width) {
    column_.value_type = value_type;
    column_.width = static_cast<std::int64_t>(width);
    Schema schema = graph_.schema();
    const auto old = std::ranges::find_if(schema.columns, [&](const Column& other) {
      return other.name == column_.name && other.of_edges == column_.of_edges &&
             other.type == column_.type;
    });
    const std::size_t number = old - schema.columns.begin();
    if (old == schema.columns.end()) {
      schema.columns.push_back(column_);
      check_schema(schema);
    } else if (*old != column_) {
      fail(ErrorCode::kAlreadyExists,
           "the column {} has rows of {} {}, which rows of {} {} cannot replace: choose another "
           "name",
           quote(old->name), old->width, to_string(old->value_type), width, to_string(value_type));
    }
    manifest_.columns.resize(schema.columns.size());
    manifest_.columns[number] = column_record(column_, manifest_);
    return {store_, manifest_, manifest_.columns[number], column_.row_bytes()};
  }

  void check_row_count(const std::string& file, std::uint64_t rows, std::string_view hint) const {
    if (rows == rows_) return;
    if (hint.empty() && rows > rows_ && !column_.of_edges)
      hint = "; if row i is for the id i, and some ids are in no edge, pass --order id";
    fail(ErrorCode::kBadInput, "{} has {} rows, and needs one for each of the {} {}{}", file, rows,
         rows_, column_.of_edges ? "edge ids" : "vertices", hint);
  }

  void read_npy(const Path& path) {
    constexpr std::size_t kSliceBytes = 2 << 20;
    if (!options_.id_column.empty() || !options_.value_columns.empty()) {
      fail(ErrorCode::kInvalidArgument, "columns are chosen in text, and {} is an array",
           path.string());
    }
    const NpyFile file(path, options_.value_type);
    TableWriter table = start_table(options_.value_type.value_or(file.value_type()), file.width());
    if (!is_by_id()) check_row_count(path, file.rows(), "");
    const std::size_t row_bytes = file.width() * size_of(file.value_type());
    std::vector<std::byte> read;
    std::vector<std::byte> converted;
    for (std::uint64_t first = 0, count = 0; first < rows_; first += count) {
      count = std::min(kSliceBytes / row_bytes + 1, rows_ - first);
      read.resize(count * row_bytes);
      converted.resize(count * column_.row_bytes());
      is_by_id() ? read_by_id(file, path, first, read) : file.read(first, read);
      try {
        convert_values(file.value_type(), read, column_.value_type, converted.data());
      } catch (const Error& error) {
        fail(ErrorCode::kBadInput, "{}: {}", path.string(), error.what());
      }
      table.append(converted);
      progress_.advance(count);
    }
    note_skipped(path, file.rows() - rows_);
    table.finish();
  }

  std::optional<std::uint64_t> row_of(std::string_view id) const {
    if (!column_.of_edges) return graph_.vertices(column_.type).find(std::string(id));
    const auto number = static_cast<std::uint64_t>(plain_integer(id).value_or(-1));
    return number < rows_ ? std::optional(number) : std::nullopt;
  }

  void read_text(const Path& path) {
    BlockReader reader(path, [&] { progress_.advance(0); });
    TextTable text(reader, options_, [&](const std::string& id) { return row_of(id).has_value(); });
    TableWriter table = start_table(text.value_type(), text.width());
    const bool joins = !options_.id_column.empty() || is_by_id();
    const bool holds = joins || text.has_labels();
    const std::size_t row_bytes = column_.row_bytes();
    if (holds) budget_.require(rows_ * row_bytes, "joining or numbering this table");
    const LargeArray<std::byte> held(holds ? rows_ * row_bytes : 0);
    std::vector<bool> given(joins ? rows_ : 0);

    std::uint64_t count = 0;
    text.for_each_row([&](std::string_view id, std::span<const std::byte> values) {
      const std::uint64_t row =
          !joins ? count
                 : claim_row(options_.id_column.empty() ? std::to_string(count) : std::string(id),
                             given);
      if (++count % 1024 == 0) progress_.advance(1024);
      if (row >= rows_) return;
      holds ? (void)std::ranges::copy(values, &held[row * row_bytes]) : table.append(values);
    });
    if (joins) {
      require_all(reader.name(), given);
      note_skipped(reader.name(), count - std::ranges::count(given, true));
    } else {
      check_row_count(reader.name(), count,
                      count == rows_ + 1 && !text.has_header() ? "; for a header, pass --header"
                      : count + 1 == rows_ && text.has_header()
                          ? "; with no header, pass --no-header"
                          : "");
    }
    if (text.has_labels()) sort_labels(text, held.span());
    table.append(held.span());
    table.finish();
  }

  std::uint64_t claim_row(std::string_view id, std::vector<bool>& given) const {
    const std::optional<std::uint64_t> row = row_of(id);
    if (!row && (options_.skip_unknown || options_.id_column.empty())) return rows_;
    if (!row) {
      fail(ErrorCode::kBadInput,
           "the graph has no {} with the id {}; --skip-unknown passes over such rows",
           column_.of_edges ? "edge" : "vertex", quote(id));
    }
    if (given[*row]) fail(ErrorCode::kBadInput, "the id {} has a row already", quote(id));
    given[*row] = true;
    return *row;
  }

  void require_all(const std::string& file, const std::vector<bool>& given) const {
    for (std::uint64_t row = 0; row < rows_; ++row) {
      const auto vertex = static_cast<Vertex>(row);
      if (given[row] || (!column_.of_edges && graph_.vertices(column_.type).is_removed(vertex)))
        continue;
      const Id id = column_.of_edges ? Id(static_cast<std::int64_t>(row))
                                     : graph_.vertices(column_.type).id_of(vertex);
      check_row_count(file, std::ranges::count(given, true),
                      fmt::format("; the id {} has none", quote(to_string(id))));
    }
  }

  void sort_labels(const TextTable& text, std::span<std::byte> values) const {
    constexpr std::size_t kMostListed = 50;
    std::vector<std::size_t> numbers(text.labels().size());
    std::string list;
    std::size_t next = 0;
    for (const auto& [label, first_number] : text.labels()) {
      if (next < kMostListed)
        list += fmt::format("{} {} {}", next == 0 ? "" : ",", next, quote(label));
      numbers[first_number] = next++;
    }
    for (std::size_t at = 0; at < values.size(); at += column_.row_bytes()) {
      const auto number = static_cast<std::size_t>(load_value(column_.value_type, &values[at]));
      store_value(static_cast<Number>(numbers[number]), column_.value_type, &values[at]);
    }
    if (options_.on_notice) {
      options_.on_notice(fmt::format("the {} labels are numbered in sorted order:{}{}", next, list,
                                     next > kMostListed ? ", ..." : ""));
    }
  }

  const Path& store_;
  const Graph& graph_;
  records::Manifest& manifest_;
  const ColumnOptions& options_;
  const Budget& budget_;
  Column column_;
  std::uint64_t rows_;
  ProgressMeter progress_;
};

}  // namespace

Column import_column(Writer& writer, const std::string& name, const Path& file,
                     const ColumnOptions& options, const Budget& budget) {
  Column column;
  writer.compact(options.on_progress, 0,
                 [&](const Path& store, const Graph& graph, records::Manifest& manifest) {
                   column =
                       ColumnImporter(store, graph, manifest, name, options, budget).import(file);
                 });
  return column;
}

}  // namespace edgeloam::storage
