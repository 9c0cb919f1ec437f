#pragma once

#include <edgeloam/neighbor_list.h>

#include <span>
#include <string>
#include <vector>

#include "storage/graph/graph.h"

namespace edgeloam::query {

std::vector<int> all_edge_types(const Schema& schema);
/// Their numbers, rising and each once.
std::vector<int> named_edge_types(const Schema& schema, std::span<const std::string> names);
/// The same, or with no name all but reverse types, which only show others again.
std::vector<int> followed_edge_types(const Schema& schema, std::span<const std::string> names);
/// Throws kInvalidArgument unless one of those has weights, or with none given one of the graph's.
void require_weights(const Schema& schema, std::span<const int> types);

/// The lists of one edge type in one direction, within the range of all types' indices.
struct ListRoute {
  /// Throws where damage has made those lists unknown.
  ListRoute(const storage::Graph& graph, std::span<const storage::Vertex> type_starts, int type,
            Direction direction);

  bool has_list_of(storage::Vertex vertex) const { return vertex - own_start < own_count; }

  const storage::EdgeSet& edges;
  int edge_type;
  storage::LiveAdjacency lists;
  storage::Vertex own_start;
  storage::Vertex own_count;
  storage::Vertex neighbor_start;
  bool is_out;
};

/// Those of a traversal's edge types. The graph must outlive it.
class ListRoutes {
 public:
  ListRoutes(const storage::Graph& graph, std::span<const int> types, bool weighted);

  std::span<const ListRoute> of(Follow follow) const {
    const std::span all(routes_);
    if (follow == Follow::kBoth) return all;
    return follow == Follow::kOut ? all.first(all.size() / 2) : all.last(all.size() / 2);
  }
  std::uint64_t degree(storage::Vertex vertex, Follow follow) const {
    std::uint64_t sum = 0;
    for (const ListRoute& route : of(follow))
      sum += route.has_list_of(vertex) ? route.lists.list(vertex - route.own_start).degree : 0;
    return sum;
  }

  const std::vector<storage::Vertex> type_starts;
  const unsigned arrays;  ///< The EdgeArrays that are read.
  std::uint64_t edge_count = 0;
  bool is_undirected = true;

 private:
  std::vector<ListRoute> routes_;  // out, and then in
};

}  // namespace edgeloam::query
