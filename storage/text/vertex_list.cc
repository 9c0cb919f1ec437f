#include "storage/text/vertex_list.h"

#include <string>

#include "storage/base/fail.h"
#include "storage/text/block_reader.h"
#include "storage/text/row_scanner.h"

namespace edgeloam::storage {
namespace {

std::string no_such_vertex(std::string_view id) {
  return fmt::format("the graph has no vertex with the id {}", quote(id));
}

}  // namespace

Vertex require_vertex(const Graph& graph, const Id& id) {
  const auto vertex = graph.find(id);
  if (!vertex) throw Error(ErrorCode::kNotFound, no_such_vertex(to_string(id)));
  return *vertex;
}

std::vector<Index> parse_vertex_list(const Graph& graph, std::string_view list) {
  std::vector<Index> vertices;
  try {
    for (RowScanner rows(list, ',', RowScanner::Comments::kKeep); rows.next();) {
      for (const std::string_view id : rows.cells()) {
        vertices.push_back(require_vertex(graph, std::string(id)));
      }
    }
  } catch (const RowError& error) {
    fail(ErrorCode::kInvalidArgument, "in the list of ids, {}", error.what());
  }
  return vertices;
}

std::vector<Index> read_vertex_file(const Graph& graph, const Path& file) {
  std::vector<Index> vertices;
  BlockReader reader(file);
  // An id may start with '#', so a line is a comment only where it names no vertex.
  reader.for_each_row(
      kWholeLine, RowScanner::Comments::kKeep, [&](const RowScanner& row, std::uint64_t line) {
        const std::string_view id = row.cells().front();
        if (const auto vertex = graph.find(std::string(id))) {
          vertices.push_back(*vertex);
        } else if (id != "#" && !id.starts_with("# ")) {
          fail(ErrorCode::kNotFound, "{}, line {}: {}; the file takes one id a line, and no header",
               reader.name(), line, no_such_vertex(id));
        }
      });
  return vertices;
}

}  // namespace edgeloam::storage
