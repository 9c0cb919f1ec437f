// The options and results of the queries that start at a few vertices, and read only what is near.
#pragma once

#include <edgeloam/neighbor_list.h>
#include <edgeloam/rows.h>
#include <edgeloam/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace edgeloam {

/// Which edges a point query sees.
struct QueryOptions {
  /// Those that count. By default all do but reverse types, which only show others again.
  /// A local PageRank follows those too, as PageRank does.
  std::vector<std::string> edge_types{};
  Follow direction = Follow::kOut;  ///< Which edges of a vertex to follow.
  /// Admits only what is at or after this time, as a sample does.
  std::optional<Time> since{};
  /// Admits only what is at or before this time. An edge type with no times admits all.
  std::optional<Time> before{};
  /// The vertex type of the first vertex. It is needed only where the edges start at several.
  std::string source_type{};
  /// The same for the second vertex. A call with none gives only vertices of this type.
  std::string target_type{};
  /// A query that would read more edges fails as too large, before it reads them. 0 is no limit.
  std::int64_t max_edges = 0;
};
EDGELOAM_FIELDS(QueryOptions, edge_types, direction, since, before, source_type, target_type,
                max_edges)

/// Each gives a place in Schema::vertex_types: the one that the options name, or else the only one
/// at which their edges start, or end. It throws kInvalidArgument where several would fit.
EDGELOAM_API int find_source_type(const Schema& schema, const QueryOptions& options);
EDGELOAM_API int find_target_type(const Schema& schema, const QueryOptions& options);

/// Parallel arrays. An edge has its own direction, whichever way it was followed. What its type
/// lacks is 1 for a weight, and else 0.
struct EdgeList {
  std::vector<Index> sources{};
  std::vector<Index> targets{};
  std::vector<std::int64_t> types{};  ///< Places in Schema::edge_types.
  std::vector<float> weights{};
  std::vector<Time> times{};
  std::vector<EdgeId> ids{};

  bool operator==(const EdgeList&) const = default;
};
EDGELOAM_FIELDS(EdgeList, sources, targets, types, weights, times, ids)

/// Parallel arrays.
struct VertexList {
  std::vector<Index> indices{};  ///< Each within its type.
  /// Places in Schema::vertex_types. A caller may leave it empty for those of `source_type`.
  std::vector<std::int64_t> types{};

  bool operator==(const VertexList&) const = default;
};
EDGELOAM_FIELDS(VertexList, indices, types)

struct PageOptions {
  std::int64_t offset = 0;   ///< Edges to pass over.
  std::int64_t limit = 100;  ///< The most that it takes.
  /// Goes through the list from its end, where the latest edges of a type with times are.
  bool reverse = false;
  /// Columns of the edges, or else of the neighbors. The page must then be of one edge type.
  std::vector<std::string> columns{};
};
EDGELOAM_FIELDS(PageOptions, offset, limit, reverse, columns)

struct EdgePage {
  EdgeList edges{};
  std::vector<Rows> columns{};  ///< In the order of the options, with a row for each edge.
  std::int64_t total = 0;       ///< The edges on all pages.

  bool operator==(const EdgePage&) const = default;
};
EDGELOAM_FIELDS(EdgePage, edges, columns, total)

/// A part of all edges, by source.
struct EdgeRun {
  EdgeList edges{};
  std::optional<std::int64_t> next_cursor{};  ///< Empty after the last part.

  bool operator==(const EdgeRun&) const = default;
};
EDGELOAM_FIELDS(EdgeRun, edges, next_cursor)

struct Neighborhood {
  VertexList vertices{};             ///< By hops, then type, then index. The sources come first.
  std::vector<std::int64_t> hops{};  ///< For each, the fewest from any source.

  bool operator==(const Neighborhood&) const = default;
};
EDGELOAM_FIELDS(Neighborhood, vertices, hops)

struct PathOptions {
  bool weighted = false;  ///< Adds up weights, which are 1 in a type with none, in place of hops.
  /// A longer path counts as none. It does not go with `weighted`.
  std::optional<std::int64_t> max_hops{};
};
EDGELOAM_FIELDS(PathOptions, weighted, max_hops)

struct ShortestPath {
  VertexList vertices{};  ///< From the source to the target.
  EdgeList edges{};       ///< One fewer.
  double length = 0;

  bool operator==(const ShortestPath&) const = default;
};
EDGELOAM_FIELDS(ShortestPath, vertices, edges, length)

struct LocalRankOptions {
  std::int64_t top = 100;  ///< How many vertices to give, or 0 for all that it meets.
  double damping = 0.85;   ///< From 0 to 0.999.
  /// A vertex passes its rank on while that is more than this for each of its edges. Past the
  /// source's own list, a query thus reads at most 1 / (epsilon * (1 - damping)) edges.
  double epsilon = 2e-5;
  bool weighted = false;  ///< Rank leaves in proportion to the weights.
};
EDGELOAM_FIELDS(LocalRankOptions, top, damping, epsilon, weighted)

struct LocalRanks {
  VertexList vertices{};  ///< The highest first. The source is not left out.
  std::vector<double> scores{};
  /// No vertex's exact score is further than this from its score here, or is more than this above
  /// the lowest here if it is not listed.
  double error = 0;

  bool operator==(const LocalRanks&) const = default;
};
EDGELOAM_FIELDS(LocalRanks, vertices, scores, error)

}  // namespace edgeloam
