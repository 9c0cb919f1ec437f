#include "storage/import/vertex_list.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "storage/base/fail.h"
#include "storage/graph/schema_index.h"
#include "storage/graph/time_text.h"
#include "storage/graph/time_unit.h"
#include "storage/graph/values.h"
#include "storage/graph/vertex_set.h"
#include "storage/import/table/arrow_table.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

using CellTexts = std::span<const std::string_view>;
using RowVisitor = std::function<void(CellTexts cells, bool is_first, bool has_decimal_commas)>;

std::string row_text(CellTexts cells) { return quote(fmt::to_string(fmt::join(cells, ","))); }

// The names come as a first row.
void for_each_typed_row(const Path& file, const RowVisitor& visit) {
  ArrowTable table(file, {}, Workers());
  const TableHead& head = table.head();
  std::vector<std::size_t> wanted;
  std::vector<std::string> texts;
  for (std::size_t column = 0; column < head.first.size(); ++column) {
    if (head.has_row_numbers(column)) continue;
    wanted.push_back(column);
    texts.push_back(head.first[column]);
  }
  const auto visit_row = [&](std::uint64_t number) {
    try {
      visit(std::vector<std::string_view>(texts.begin(), texts.end()), number == 0, false);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCorruption) throw;
      fail(ErrorCode::kBadInput, "{}: {}", head.origin.place(number), error.message());
    }
  };
  if (wanted.empty()) return;
  if (wanted.size() > 1) visit_row(0);
  table.for_each_batch(
      wanted,
      [&](const Batch& batch) {
        for (std::size_t row = 0; row < batch.rows; ++row) {
          for (std::size_t i = 0; i < wanted.size(); ++i)
            texts[i] = batch.columns[wanted[i]].shown(row);
          visit_row(batch.first_line + row);
        }
      },
      [](std::uint64_t /*bytes*/) {});
}

void for_each_table_row(const Path& file, const RowVisitor& visit) {
  if (ArrowTable::format_of(file)) return for_each_typed_row(file, visit);
  BlockReader reader(file);
  if (!reader.skip_comments()) return;
  const std::optional<char> declared = skip_separator_line(reader);
  const char delimiter = declared.value_or(find_delimiter(reader.peek()));
  bool is_first = true;
  reader.for_each_row(
      delimiter, RowScanner::Comments::kSkip, [&](const RowScanner& row, std::uint64_t /*line*/) {
        try {
          visit(row.cells(), std::exchange(is_first, false), has_decimal_commas(delimiter));
        } catch (const Error& error) {
          if (error.code() == ErrorCode::kCorruption) throw;
          row.fail(error.message());
        }
      });
}

class VertexRowReader {
 public:
  VertexRowReader(const VertexLookup& graph, std::span<const int> types, bool skip_unknown)
      : graph_(graph),
        types_(types),
        skip_unknown_(skip_unknown),
        rows_{.vertices = std::vector<std::vector<Index>>(types.size())} {}

  // A header has no number and no vertex in it. Returns whether this is one.
  bool choose_columns(std::span<const std::string_view> cells) {
    const std::vector<std::string> names(cells.begin(), cells.end());
    const auto is_data = [&](const std::string& cell) {
      return parse_time(cell, true) || std::ranges::any_of(types_, [&](int type) {
               return graph_.find(type, cell).has_value();
             });
    };
    const bool is_header = names.size() > 1 && std::ranges::none_of(names, is_data);
    if (!is_header && names.size() > types_.size()) time_column_ = types_.size();
    width_ = is_header ? 0 : types_.size() + (time_column_ ? 1 : 0);
    for (std::size_t i = names.size(); is_header && i-- > 0;) {
      const std::string name = simplified(names[i]);
      if (name.find("time") != std::string::npos || name.find("date") != std::string::npos ||
          name == "ts" || name == "t" || name == "year")
        time_column_ = i;
    }
    const std::size_t first = names[0].empty() ? 1 : 0;  // pandas' row numbers
    for (std::size_t i = first; id_columns_.size() < types_.size(); ++i) {
      if (i != time_column_) id_columns_.push_back(i);
    }
    if (const auto usual =
            is_header && types_.size() == 2 ? usual_columns(names, first) : std::nullopt)
      id_columns_ = {usual->first, usual->second};
    if (is_header && types_.size() == 1 && !time_column_) time_column_ = id_columns_[0] + 1;
    return is_header;
  }

  void read(CellTexts cells, bool commas) {
    if (cells.size() <= std::max(std::ranges::max(id_columns_), time_column_.value_or(0)) ||
        (width_ != 0 && cells.size() != width_)) {
      fail(ErrorCode::kBadInput, "expected {}{}, found {} cells in {}; other columns need a header",
           types_.size() == 1 ? "an id" : "a source and a target",
           time_column_ ? ", and a time" : "", cells.size(), row_text(cells));
    }
    std::array<Index, 2> found{};
    for (std::size_t i = 0; i < types_.size(); ++i) {
      const Id id = std::string(cells[id_columns_[i]]);
      const std::optional<Index> vertex = graph_.find(types_[i], id);
      if (!vertex && !skip_unknown_) fail_unknown_id(id);
      if (!vertex) return (void)++rows_.skipped;
      found.at(i) = *vertex;
    }
    for (std::size_t i = 0; i < types_.size(); ++i) rows_.vertices[i].push_back(found.at(i));
    if (!time_column_) return;
    const std::optional<DecimalTime> time = parse_time(cells[*time_column_], commas);
    if (!time)
      fail(ErrorCode::kBadInput, "the time {} {}", quote(cells[*time_column_]), kTimeForms);
    rows_.times.push_back(floor_time(*time, *graph_.schema));
  }

  VertexRows take() { return std::move(rows_); }

 private:
  const VertexLookup& graph_;
  std::span<const int> types_;
  bool skip_unknown_;
  std::vector<std::size_t> id_columns_;
  std::optional<std::size_t> time_column_;
  std::size_t width_ = 0;  // 0 where a header names the columns
  VertexRows rows_;
};

}  // namespace

std::vector<Id> parse_id_list(std::string_view list) {
  std::vector<Id> ids;
  try {
    for (RowScanner rows(list, ',', RowScanner::Comments::kKeep); rows.next();) {
      for (const std::string_view id : rows.cells()) ids.emplace_back(std::string(id));
    }
  } catch (const RowError& error) {
    fail(ErrorCode::kInvalidArgument, "in the list of ids, {}", error.what());
  }
  return ids;
}

std::vector<Index> read_vertex_file(const VertexLookup& graph, int type, const Path& file) {
  if (ArrowTable::format_of(file))
    return std::move(read_vertex_rows(graph, {&type, 1}, file, false).vertices[0]);
  std::vector<Index> indices;
  BlockReader reader(file);
  // An id may start with '#', so a line is a comment only where it names no vertex.
  reader.for_each_row(kWholeLine, RowScanner::Comments::kKeep,
                      [&](const RowScanner& row, std::uint64_t line) {
                        const std::string_view id = row.cells().front();
                        if (const auto vertex = graph.find(type, std::string(id))) {
                          indices.push_back(*vertex);
                        } else if (id != "#" && !id.starts_with("# ")) {
                          fail(ErrorCode::kNotFound,
                               "{}, line {}: the graph has no vertex with the id {}; the file "
                               "takes one id a line, and no header",
                               reader.name(), line, quote(id));
                        }
                      });
  return indices;
}

VertexRows read_vertex_rows(const VertexLookup& graph, std::span<const int> types, const Path& file,
                            bool skip_unknown) {
  VertexRowReader reader(graph, types, skip_unknown);
  for_each_table_row(file, [&](CellTexts cells, bool is_first, bool commas) {
    if (is_first && reader.choose_columns(cells)) return;
    reader.read(cells, commas);
  });
  return reader.take();
}

std::vector<double> read_score_file(const VertexLookup& graph, const Path& file) {
  if (file.extension() == ".json")
    fail(ErrorCode::kBadInput, "{} is JSON, and scores are read from CSV or tab-separated text",
         file.string());
  const std::vector<Index>& starts = graph.type_starts;
  std::vector<double> scores(starts.back(), 1.0 / static_cast<double>(graph.vertex_count));
  const SchemaIndex names(*graph.schema);
  bool found_any = false;
  for_each_table_row(file, [&](CellTexts cells, bool is_first, bool commas) {
    const std::optional<Number> score =
        cells.size() > 1 ? parse_number(cells[1], commas) : std::nullopt;
    if (is_first && !score && cells.size() > 1 && !cells[0].starts_with('{')) return;
    if (!score || cells.size() > 3 || !(*score >= 0 && *score <= 1e100))
      fail(ErrorCode::kBadInput, "expected an id and a score of 0 or more, found {}",
           row_text(cells));
    const int type = cells.size() == 2 && starts.size() == 2
                         ? 0
                         : names.vertex_type(cells.size() == 3 ? cells[2] : "");
    const std::optional<Index> vertex = graph.find(type, std::string(cells[0]));
    if (vertex) scores[starts[type] + *vertex] = static_cast<double>(*score);
    found_any |= vertex.has_value();
  });
  if (!found_any)
    fail(ErrorCode::kBadInput, "{} has no row of an id of this graph and then its score",
         file.string());
  return scores;
}

}  // namespace edgeloam::storage
