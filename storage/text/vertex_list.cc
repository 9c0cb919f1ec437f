#include "storage/text/vertex_list.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "storage/base/fail.h"
#include "storage/graph/time_text.h"
#include "storage/graph/values.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

// Calls visit(row, whether it is the first, whether decimals have commas).
template <class Visit>
void for_each_table_row(const Path& file, Visit visit) {
  BlockReader reader(file);
  if (!reader.skip_comments()) return;
  const std::optional<char> declared = skip_separator_line(reader);
  const char delimiter = declared.value_or(find_delimiter(reader.peek()));
  bool is_first = true;
  reader.for_each_row(delimiter, RowScanner::Comments::kSkip,
                      [&](const RowScanner& row, std::uint64_t /*line*/) {
                        try {
                          visit(row, std::exchange(is_first, false), has_decimal_commas(delimiter));
                        } catch (const Error& error) {
                          if (error.code() == ErrorCode::kCorruption) throw;
                          row.fail(error.what());
                        }
                      });
}

// Only the usual names make a header, so that a mistyped id in the first row is an error.
bool is_header(const RowScanner& row, const VertexSet& vertices) {
  constexpr std::array<std::string_view, 10> kWords{"id",   "source", "src",  "from", "head",
                                                    "node", "vertex", "seed", "user", "name"};
  const std::string first = simplified(row.cells()[0]);
  return !vertices.find(std::string(row.cells()[0])) &&
         std::ranges::none_of(row.cells(),
                              [](auto cell) { return parse_time(cell, true).has_value(); }) &&
         std::ranges::any_of(kWords,
                             [&](std::string_view word) {
                               return first.starts_with(word) || first.ends_with(word);
                             }) &&
         first.find_first_of("0123456789") == std::string::npos;
}

}  // namespace

std::vector<Index> parse_vertex_list(const VertexSet& vertices, std::string_view list) {
  std::vector<Index> indices;
  try {
    for (RowScanner rows(list, ',', RowScanner::Comments::kKeep); rows.next();) {
      for (const std::string_view id : rows.cells())
        indices.push_back(vertices.index_of(std::string(id)));
    }
  } catch (const RowError& error) {
    fail(ErrorCode::kInvalidArgument, "in the list of ids, {}", error.what());
  }
  return indices;
}

std::vector<Index> read_vertex_file(const VertexSet& vertices, const Path& file) {
  std::vector<Index> indices;
  BlockReader reader(file);
  // An id may start with '#', so a line is a comment only where it names no vertex.
  reader.for_each_row(kWholeLine, RowScanner::Comments::kKeep,
                      [&](const RowScanner& row, std::uint64_t line) {
                        const std::string_view id = row.cells().front();
                        if (const auto vertex = vertices.find(std::string(id))) {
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

VertexRows read_vertex_rows(const Graph& graph, std::span<const int> types, const Path& file) {
  VertexRows rows{.vertices = std::vector<std::vector<Index>>(types.size()), .times = {}};
  std::size_t width = 0;
  for_each_table_row(file, [&](const RowScanner& row, bool is_first, bool commas) {
    const auto cells = row.cells();
    if (is_first) width = std::clamp(cells.size(), types.size(), types.size() + 1);
    if (cells.size() != width) {
      row.fail(fmt::format("expected {}{}, found {} cells in {}",
                           types.size() == 1 ? "an id" : "a source and a target",
                           width > types.size() ? ", then a time" : "", cells.size(),
                           quote(row.row_text())));
    }
    if (is_first && is_header(row, graph.vertices(types[0]))) {
      const std::string last = simplified(cells.back());
      if (width > types.size() && last.find("time") == std::string::npos &&
          last.find("date") == std::string::npos && last != "ts" && last != "t" && last != "year")
        row.fail(
            fmt::format("the last column is read as a time, and is named {}", quote(cells.back())));
      return;
    }
    for (std::size_t i = 0; i < types.size(); ++i)
      rows.vertices[i].push_back(graph.vertices(types[i]).index_of(std::string(cells[i])));
    if (width == types.size()) return;
    const std::optional<Time> time =
        parse_time_in_unit(cells.back(), graph.schema().time_digits, commas);
    if (!time) row.fail(fmt::format("the time {} {}", quote(cells.back()), kTimeForms));
    rows.times.push_back(*time);
  });
  return rows;
}

std::vector<double> read_score_file(const Graph& graph, const Path& file) {
  const std::vector<Vertex> starts = graph.type_starts();
  std::vector<double> scores(starts.back(), 1.0 / static_cast<double>(graph.vertex_count()));
  bool found_any = false;
  for_each_table_row(file, [&](const RowScanner& row, bool is_first, bool commas) {
    const auto cells = row.cells();
    const std::optional<Number> score =
        cells.size() > 1 ? parse_number(cells[1], commas) : std::nullopt;
    if (is_first && !score && cells.size() > 1 && !cells[0].starts_with('{')) return;
    if (!score || cells.size() > 3 || !(*score >= 0 && *score <= 1e100))
      row.fail(
          fmt::format("expected an id and a score of 0 or more, found {}", quote(row.row_text())));
    const int type = cells.size() == 2 && starts.size() == 2
                         ? 0
                         : find_vertex_type(graph.schema(), cells.size() == 3 ? cells[2] : "");
    const std::optional<Vertex> vertex = graph.vertices(type).find(std::string(cells[0]));
    if (vertex) scores[starts[type] + *vertex] = static_cast<double>(*score);
    found_any |= vertex.has_value();
  });
  if (!found_any)
    fail(ErrorCode::kBadInput, "{} has no score for a vertex of this graph", file.string());
  return scores;
}

}  // namespace edgeloam::storage
