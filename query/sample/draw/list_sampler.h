#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "query/sample/draw/edge_selector.h"
#include "query/sample/draw/lane_draws.h"
#include "query/sample/relabel/batch_builder.h"

namespace edgeloam::query {

/// Fills lists' draws from edges that are in memory. Nearly every neighbor is a cache miss, so
/// their addresses are worked out first, and one tight loop then has many misses going.
class ListSampler {
 public:
  /// How many lists to give it at a time: few enough for the first-level cache.
  static constexpr std::size_t kBlockLists = 256;

  /// Requires at most kBlockLists, with room made for their draws.
  void draw(const DrawTarget& target, const Expansion& expansion,
            std::span<const FrontierList> lists);

 private:
  using Lists = std::span<const FrontierList* const>;

  /// `ids` is null where they are not wanted.
  void draw_in_lanes(const Expansion& expansion, Lists lists, Vertex* drawn, EdgeId* ids);
  void select(const Expansion& expansion, Lists group, LaneDraws& lanes);

  EdgeSelector selector_;
  PositionSet taken_;
  std::array<const FrontierList*, kBlockLists> whole_{};
  std::array<const FrontierList*, kBlockLists> drawn_from_{};
  std::array<LaneDraws, 2> lanes_{};
  ScratchVector<const Vertex*> addresses_;
  ScratchVector<const std::uint32_t*> id_addresses_;
};

}  // namespace edgeloam::query
