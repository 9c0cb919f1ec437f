#include "query/traverse/routes.h"

#include <edgeloam/import_options.h>

#include <algorithm>
#include <set>

#include <numeric>
#include "storage/base/fail.h"

namespace edgeloam::query {

std::vector<int> all_edge_types(const Schema& schema) {
  std::vector<int> types(schema.edge_types.size());
  std::iota(types.begin(), types.end(), 0);
  return types;
}

std::vector<int> named_edge_types(const Schema& schema, std::span<const std::string> names) {
  std::set<int> types;
  for (const std::string& name : names) types.insert(find_edge_type(schema, name));
  return {types.begin(), types.end()};
}

std::vector<int> followed_edge_types(const Schema& schema, std::span<const std::string> names) {
  std::vector<int> types = named_edge_types(schema, names);
  for (int type = 0; names.empty() && type < std::ssize(schema.edge_types); ++type) {
    if (schema.edge_types[type].reverse_of < 0) types.push_back(type);
  }
  return types;
}

void require_weights(const Schema& schema, std::span<const int> types) {
  if (std::ranges::none_of(schema.edge_types, &EdgeType::has_weights)) {
    fail(ErrorCode::kInvalidArgument, "the graph has no weights: import it with {}",
         option(&ImportOptions::weight_column));
  }
  if (!types.empty() &&
      std::ranges::none_of(types, [&](int type) { return schema.edge_types[type].has_weights; }))
    fail(ErrorCode::kInvalidArgument, "none of the chosen edge types has weights");
}

ListRoute::ListRoute(const storage::Graph& graph, std::span<const storage::Vertex> type_starts,
                     int type, Direction direction)
    : edges(graph.edges(type)),
      edge_type(type),
      lists(edges.adjacency(direction)),
      own_start(type_starts[edges.own_type(direction)]),
      own_count(graph.vertices(edges.own_type(direction)).index_count),
      neighbor_start(type_starts[edges.neighbor_type(direction)]),
      is_out(direction == Direction::kOut) {}

ListRoutes::ListRoutes(const storage::Graph& graph, std::span<const int> types, bool weighted)
    : type_starts(graph.type_starts()),
      arrays(storage::EdgeArrays::kNeighbors |
             (weighted ? unsigned{storage::EdgeArrays::kWeights} : 0)) {
  if (weighted) require_weights(graph.schema(), types);
  for (const Direction direction : {Direction::kOut, Direction::kIn}) {
    for (const int type : types) routes_.emplace_back(graph, type_starts, type, direction);
  }
  for (const int type : types) {
    edge_count += graph.edges(type).edge_count;
    is_undirected &= graph.schema().edge_types[type].undirected;
  }
}

}  // namespace edgeloam::query
