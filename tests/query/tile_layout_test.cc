// The host's part of the GPU layout, which needs no GPU.
#include "query/gpu/tile_layout.h"

#include "query/pagerank/source_order.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace edgeloam::query {
namespace {

using testing::ElementsAre;

TEST(TileLayoutTest, BusySourcesComeFirstAndTiesKeepTheirOrder) {
  EXPECT_THAT(order_sources(std::vector<std::uint32_t>{0, 2, 900, 3, 1, 0}),
              ElementsAre(4, 1, 0, 2, 3, 5));
}

TEST(TileLayoutTest, RunsStartAtGroupsAndTilesAtPieces) {
  EXPECT_THAT(place_runs(std::vector<std::uint32_t>{0, 33, 33, 34, 34, 34, 34, 162, 162, 163}, 3),
              ElementsAre(0, 2, 2, 4, 4, 4, 4, 8, 8, 12));
}

TEST(TileLayoutTest, AScheduleCoversEachStepOnceAndIsBalanced) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    std::vector<TileSize> tiles(seed * 3);
    for (TileSize& tile : tiles) {
      tile = {.pieces = static_cast<std::uint32_t>(random() % 4 == 0 ? 0 : random() % 20'000),
              .slots = 1000};
    }
    const std::uint32_t blocks = 1 + random() % 140;
    const SweepSchedule schedule = schedule_sweep(tiles, blocks);
    ASSERT_LE(schedule.first_share.size(), blocks + 1);

    std::vector<std::vector<std::uint32_t>> covered(tiles.size());
    for (std::size_t block = 0; block + 1 < schedule.first_share.size(); ++block) {
      std::size_t steps = 0;
      for (std::uint32_t i = schedule.first_share[block]; i < schedule.first_share[block + 1];
           ++i) {
        const TileShare share = schedule.shares[i];
        ASSERT_LT(share.first_step, share.end_step);
        covered[share.tile].insert(covered[share.tile].end(),
                                   schedule.steps.begin() + share.first_step,
                                   schedule.steps.begin() + share.end_step);
        steps += share.end_step - share.first_step;
      }
      EXPECT_LE(steps, (schedule.steps.size() + tiles.size()) / blocks + 3) << "seed " << seed;
    }
    for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
      std::vector<std::uint32_t> expected;
      for (std::uint32_t piece = 0; piece < tiles[tile].pieces; piece += kStepPieces)
        expected.push_back(piece);
      std::ranges::sort(covered[tile]);
      ASSERT_EQ(covered[tile], expected) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace edgeloam::query
