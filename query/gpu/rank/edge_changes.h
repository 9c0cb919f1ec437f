#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "query/gpu/cache/placed_lists.h"
#include "query/pagerank/rank_rule.h"

namespace edgeloam::query {

/// Edges that were added or removed, by their indices in one snapshot.
struct EdgeChanges {
  DeviceArray<Vertex> type_starts;
  DeviceArray<EdgeDelta> deltas;
  DeviceArray<float> weights;
};

/// Those that turn some earlier in-lists, by edge type, into the graph's sealed ones, which it
/// uploads. Empty where it finds more than `most`.
std::optional<EdgeChanges> compare_lists(PartitionCache& cache,
                                         std::span<const PlacedLists> earlier,
                                         const storage::Graph& graph, bool weighted,
                                         std::uint64_t most);

}  // namespace edgeloam::query
