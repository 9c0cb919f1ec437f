#include "query/gpu/plan/sharding.h"

#include <algorithm>
#include <map>

namespace edgeloam::query {

std::vector<VertexRange> shard_vertices(const storage::Graph& graph, Direction direction,
                                        std::size_t shards) {
  const std::vector<storage::Vertex> starts = graph.type_starts();
  std::map<storage::Vertex, std::uint64_t> edges_from;
  std::uint64_t all = 0;
  for (const storage::EdgeSet& edges : graph.edge_sets()) {
    for (const auto& partition : edges.adjacency(direction).sealed.partitions()) {
      edges_from[starts[edges.own_type(direction)] + partition->first_vertex()] +=
          partition->edge_count();
      all += partition->edge_count();
    }
  }
  std::vector<VertexRange> ranges;
  auto next = edges_from.begin();
  for (std::uint64_t dealt = 0; ranges.size() < shards;) {
    const std::uint64_t due = all * (ranges.size() + 1) / shards;
    for (; next != edges_from.end() && dealt + next->second / 2 <= due; ++next)
      dealt += next->second;
    ranges.push_back({.first = ranges.empty() ? 0 : ranges.back().end,
                      .end = next == edges_from.end() ? starts.back() : next->first});
  }
  return ranges;
}

std::span<const std::shared_ptr<const storage::Partition>> partitions_in(
    const storage::Adjacency& lists, storage::Vertex type_start, VertexRange range) {
  if (range.size() == 0) return {};
  const auto first = std::ranges::partition_point(lists.partitions(), [&](const auto& partition) {
    return type_start + partition->end_vertex() <= range.first;
  });
  return {first, std::partition_point(first, lists.partitions().end(), [&](const auto& partition) {
            return type_start + partition->first_vertex() < range.end;
          })};
}

}  // namespace edgeloam::query
