#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "query/sample/draw/candidates.h"
#include "query/sample/draw/position_set.h"
#include "query/sample/draw/searches.h"
#include "query/sample/draw/weighted_list.h"
#include "query/sample/relabel/batch_builder.h"

namespace edgeloam::query {

/// Edges that were drawn, or one that was added, and where they go in the batch.
struct Choice {
  const FrontierList* list;
  storage::Place place;
  std::uint32_t first_draw;
  std::uint32_t count;  ///< Consecutive in the partition.
};

/// Decides which edges some lists draw, in any mode, and leaves the neighbors to its caller.
class EdgeSelector {
 public:
  /// What it holds for each edge of the lists that it reads through, which are as many as have
  /// kEdgesAtOnce, or one.
  static constexpr std::uint64_t kBytesPerEdgeRead = 40;
  static constexpr std::uint64_t kEdgesAtOnce = 1 << 12;

  static bool may_read_through(const Route& route) {
    return route.neighbor_times != nullptr || (route.weighted && !route.lists.overlay.empty());
  }
  static std::size_t lists_at_once(const Route& route, std::span<const FrontierList> lists);

  /// Writes the edge ids, and marks the places that stay empty. Valid until the next call.
  std::span<const Choice> choose(const DrawTarget& target, const Expansion& expansion,
                                 std::span<const FrontierList> lists);

 private:
  struct Weighing {
    const FrontierList* list = nullptr;
    Draws draws{0, 0};
    WeightedList weights;
  };

  void choose_uniformly(const Expansion& expansion, const FrontierList& list,
                        const Candidates& candidates);
  void choose_by_weight(const Expansion& expansion, std::span<const FrontierList> lists,
                        std::span<const Candidates> candidates);
  void add(const FrontierList& list, storage::Place place, std::uint32_t draw);

  CandidateFinder finder_;
  PositionSet taken_;
  std::vector<Weighing> weighings_;
  std::vector<Weighing*> going_;
  Searches<std::uint64_t> searches_;
  std::vector<Choice> choices_;
};

}  // namespace edgeloam::query
