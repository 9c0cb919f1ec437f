#pragma once

#include <edgeloam/point_queries.h>

#include <optional>
#include <span>
#include <vector>

namespace edgeloam::query {

/// A Snapshot's calls of the same names, on this process's files or through a server.
class PointQueries {
 public:
  virtual ~PointQueries() = default;

  /// Requires equally many sources and targets.
  virtual std::vector<bool> has_edges(std::span<const Index> sources,
                                      std::span<const Index> targets,
                                      const QueryOptions& options) const = 0;
  virtual EdgeList edges_between(Index source, Index target, const QueryOptions& options) const = 0;
  /// It leaves the columns to the caller.
  virtual EdgePage edge_page(Index vertex, const PageOptions& page,
                             const QueryOptions& options) const = 0;
  virtual EdgeRun scan_edges(std::int64_t cursor, std::int64_t limit,
                             const QueryOptions& options) const = 0;
  virtual VertexList common_neighbors(Index one, Index other,
                                      const QueryOptions& options) const = 0;
  virtual Neighborhood within_hops(std::span<const Index> sources, int hops,
                                   const QueryOptions& options) const = 0;
  virtual EdgeList subgraph(const VertexList& vertices, const QueryOptions& options) const = 0;
  virtual std::optional<ShortestPath> shortest_path(Index source, Index target,
                                                    const PathOptions& path,
                                                    const QueryOptions& options) const = 0;
  virtual std::vector<LocalRanks> local_pagerank(std::span<const Index> sources,
                                                 const LocalRankOptions& ranking,
                                                 const QueryOptions& options) const = 0;
};

}  // namespace edgeloam::query
