#pragma once

#include <optional>
#include <string_view>

#include "query/traverse/list_reader.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::query {

struct TraversalNeeds {
  std::string_view work;  ///< What a refusal calls it.
  std::uint64_t array_bytes = 0;
  std::uint64_t array_bytes_per_thread = 0;
  /// It reads no list by itself, and adds up whole partitions of in-edges with EdgeSums.
  bool only_sums = false;
  /// Room for tiles, which it would rather add up.
  std::optional<Cache> tiles{};
  Follow tile_lists = Follow::kOut;  ///< Those that they are made from.
};

struct TraversalPlan {
  ReadingPlan reading;
  bool has_tiles = false;
  Workers workers;
  Reservation granted;
  std::uint64_t used = 0;  ///< Of that. The rest is for the algorithm's arrays.
};

/// On tiles, on mapped lists, or else on lists that each scan reads again, with the threads that
/// fit.
TraversalPlan plan_traversal(const ListRoutes& routes, const storage::Graph& graph,
                             const TraversalNeeds& needs, const Runtime& runtime);
/// The most threads that it would give such a graph.
Workers traversal_workers(const ListRoutes& routes, const Runtime& runtime, bool only_sums);

}  // namespace edgeloam::query
