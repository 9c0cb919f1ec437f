#include <edgeloam/vertex_files.h>

#include <array>
#include <utility>

#include "storage/base/fail.h"
#include "storage/import/vertex_list.h"

namespace edgeloam {
namespace {

storage::VertexLookup lookup_in(const Snapshot& graph) {
  storage::VertexLookup lookup{
      .find = [&graph](int type,
                       const Id& id) { return graph.find(id, graph.schema().vertex_types[type]); },
      .schema = &graph.schema(),
      .vertex_count = graph.vertex_count()};
  for (const std::string& type : graph.schema().vertex_types)
    lookup.type_starts.push_back(lookup.type_starts.back() + graph.index_count(type));
  return lookup;
}

}  // namespace

std::vector<Index> parse_vertices(const Snapshot& graph, std::string_view list,
                                  std::string_view type) {
  return graph.indices_of(storage::parse_id_list(list), type);
}

std::vector<Index> read_vertices(const Snapshot& graph, const std::filesystem::path& file,
                                 std::string_view type) {
  return storage::read_vertex_file(lookup_in(graph), find_vertex_type(graph.schema(), type), file);
}

Seeds read_timed_seeds(const Snapshot& graph, const std::filesystem::path& file,
                       std::string_view type) {
  storage::VertexRows rows = storage::read_vertex_rows(
      lookup_in(graph), std::array{find_vertex_type(graph.schema(), type)}, file);
  if (rows.times.size() != rows.vertices[0].size())
    fail(ErrorCode::kBadInput, "{} has no times after its ids", file.string());
  return {std::move(rows.vertices[0]), std::string(type), std::move(rows.times)};
}

Links read_links(const Snapshot& graph, const std::filesystem::path& file, std::string_view type,
                 const NoticeHandler& on_unknown) {
  const Schema& schema = graph.schema();
  const bool each = type.empty() && schema.vertex_types.size() == 1;
  const EdgeType& ends = schema.edge_types[each ? 0 : find_edge_type(schema, type)];
  storage::VertexRows rows =
      storage::read_vertex_rows(lookup_in(graph), std::array{ends.source_type, ends.target_type},
                                file, on_unknown != nullptr);
  if (rows.skipped > 0)
    on_unknown(fmt::format("{}: passed over {} rows with an id that the graph lacks", file.string(),
                           rows.skipped));
  return {.sources = std::move(rows.vertices[0]),
          .targets = std::move(rows.vertices[1]),
          .type = std::string(type),
          .times = std::move(rows.times)};
}

std::vector<double> read_scores(const Snapshot& graph, const std::filesystem::path& file) {
  return storage::read_score_file(lookup_in(graph), file);
}

}  // namespace edgeloam
