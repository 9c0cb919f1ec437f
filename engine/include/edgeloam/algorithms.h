// Whole-graph algorithms, for a store on this host. Each gives a value for each vertex index, and
// the same bits for any threads, budget and pending edits. Where there are several vertex types,
// their indices are in one range, type after type, in the result and in its labels.
#pragma once

#include <edgeloam/traversal.h>

#include <string>
#include <vector>

namespace edgeloam {

/// The label of a removed vertex.
inline constexpr Index kNoLabel = -1;

struct DistanceOptions {
  std::string type{};     ///< The source's vertex type.
  bool weighted = false;  ///< Adds up weights, which are 1 in a type with none.
  Follow direction = Follow::kOut;
  std::vector<std::string> edge_types{};  ///< As in TraversalOptions.
  ProgressHandler on_progress{};
};
EDGELOAM_FIELDS(DistanceOptions, type, weighted, direction, edge_types, on_progress)

/// The length of a shortest path from the source, or infinity where there is none.
EDGELOAM_API RawVector<double> distances(const Snapshot& graph, Index source,
                                         const DistanceOptions& options = {});

struct ComponentOptions {
  bool strong = false;  ///< Paths must follow the edges' direction, there and back.
  std::vector<std::string> edge_types{};
  ProgressHandler on_progress{};
};
EDGELOAM_FIELDS(ComponentOptions, strong, edge_types, on_progress)

/// A label is the lowest index in the component.
EDGELOAM_API RawVector<Index> components(const Snapshot& graph,
                                         const ComponentOptions& options = {});

struct CommunityOptions {
  int iterations = 10;
  std::vector<std::string> edge_types{};
  ProgressHandler on_progress{};
};
EDGELOAM_FIELDS(CommunityOptions, iterations, edge_types, on_progress)

/// Label propagation, as LDBC Graphalytics defines it. A label is the index of the vertex that it
/// came from. In each iteration, all vertices at once take the label that most of their edges lead
/// to or come from, and of several the one with the lowest id. Self-loops do not count.
EDGELOAM_API RawVector<Index> communities(const Snapshot& graph,
                                          const CommunityOptions& options = {});

struct ClusteringOptions {
  std::vector<std::string> edge_types{};
  ProgressHandler on_progress{};
};
EDGELOAM_FIELDS(ClusteringOptions, edge_types, on_progress)

/// The local clustering coefficient, as LDBC Graphalytics defines it: of the ordered pairs of a
/// vertex's neighbors in either direction, the share with an edge from the first to the second. It
/// is 0 with fewer than two neighbors. Parallel edges count once, and self-loops do not count.
EDGELOAM_API RawVector<double> clustering(const Snapshot& graph,
                                          const ClusteringOptions& options = {});

}  // namespace edgeloam
