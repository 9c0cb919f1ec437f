#pragma once

#include "query/point/point_queries.h"
#include "query/point/point_view.h"

namespace edgeloam::query {

/// Point queries on mapped lists. What the place refers to must outlive it.
class LocalPoints final : public PointQueries {
 public:
  explicit LocalPoints(PointPlace place) : place_(place) {}

  // In edge_queries.cc.
  std::vector<bool> has_edges(std::span<const Index> sources, std::span<const Index> targets,
                              const QueryOptions& options) const override;
  EdgeList edges_between(Index source, Index target, const QueryOptions& options) const override;
  EdgePage edge_page(Index vertex, const PageOptions& page,
                     const QueryOptions& options) const override;
  EdgeRun scan_edges(std::int64_t cursor, std::int64_t limit,
                     const QueryOptions& options) const override {
    return scan_own_edges(cursor, limit, options, nullptr);
  }
  /// A shard has only some of the lists. `cursors`, if any, gets the one before each edge.
  EdgeRun scan_own_edges(std::int64_t cursor, std::int64_t limit, const QueryOptions& options,
                         std::vector<std::uint64_t>* cursors) const;
  // In neighborhoods.cc.
  VertexList common_neighbors(Index one, Index other, const QueryOptions& options) const override;
  Neighborhood within_hops(std::span<const Index> sources, int hops,
                           const QueryOptions& options) const override;
  EdgeList subgraph(const VertexList& vertices, const QueryOptions& options) const override;
  // Each in a file of its name.
  std::optional<ShortestPath> shortest_path(Index source, Index target, const PathOptions& path,
                                            const QueryOptions& options) const override;
  std::vector<LocalRanks> local_pagerank(std::span<const Index> sources,
                                         const LocalRankOptions& ranking,
                                         const QueryOptions& options) const override;

 private:
  PointPlace place_;
};

}  // namespace edgeloam::query
