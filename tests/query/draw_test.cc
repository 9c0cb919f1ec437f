#include "query/common/draw.h"

#include <hwy/targets.h>

#include <set>

#include "query/sample/draw/lane_draws.h"
#include "query/sample/draw/position_set.h"
#include "tests/reference/plain_sampler.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

using query::Draws;
using testing::ElementsAre;

std::vector<std::uint32_t> select(query::Selection selection, std::uint32_t degree,
                                  query::StreamKey key, std::uint32_t vertex = 77) {
  static query::PositionSet taken;
  std::vector<std::uint32_t> positions;
  select_positions(selection, degree, Draws(key, vertex), taken,
                   [&](std::uint32_t at) { positions.push_back(at); });
  return positions;
}

// From the known-answer tests of Salmon, Moraes, Dror and Shaw's Random123.
TEST(DrawTest, TheReferenceGeneratorIsPhilox) {
  EXPECT_THAT(plain_philox(0, {}), ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
}

// Users' samples depend on these. They must never change.
TEST(DrawTest, GoldenVectors) {
  const query::StreamKey key = query::key_of({.random_seed = 0x0123456789ABCDEF,
                                              .epoch = 3,
                                              .batch = (1ULL << 32) + 5,
                                              .hop = 2,
                                              .edge_type = 9});
  EXPECT_EQ(key, 0x82C9BBBA9D0AF310);
  EXPECT_THAT(select({.fanout = 6, .replace = true}, 1000, key),
              ElementsAre(102, 422, 89, 300, 660, 515));
  EXPECT_THAT(select({.fanout = 6, .replace = false}, 8, key), ElementsAre(0, 1, 4, 5, 6, 7));
  EXPECT_THAT(select({.fanout = 5, .replace = false}, 3'000'000'000, key),
              ElementsAre(307649931, 1646140113, 269941296, 901027248, 518103458));
}

TEST(DrawTest, EqualsTheReferenceWhereManyDrawsAreRejected) {
  for (const std::uint32_t bound : {1U, 7U, 0x80000001U, 0xC0000000U, 0xFFFFFFFFU}) {
    Draws draws(12345, 6);
    for (std::uint32_t number = 0; number < 200; ++number) {
      ASSERT_EQ(draws.below(bound), plain_draw(12345, 6, number, bound)) << bound << " " << number;
    }
  }
}

TEST(DrawTest, LanesFollowTheRuleInEachInstructionSetOrDecline) {
  int compared = 0;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (std::uint32_t fanout = 1; fanout <= query::LaneDraws::kMaxFanout; ++fanout) {
      const query::Selection selection{.fanout = fanout, .replace = fanout % 3 == 0};
      const query::StreamKey key = query::key_of({.batch = fanout});
      query::LaneDraws lanes;
      for (std::uint32_t lane = 0; lane < lanes.vertices.size(); ++lane) {
        lanes.vertices[lane] = lane * 0x10000001;
        lanes.degrees[lane] = fanout + (1U << lane);
      }
      if (fanout % 5 == 0) lanes.degrees[fanout % 16] = 0x80000100;  // half its draws are rejected
      if (!select_in_lanes(selection, key, lanes)) continue;
      for (std::uint32_t lane = 0; lane < lanes.vertices.size(); ++lane, ++compared) {
        std::vector<std::uint32_t> positions(fanout);
        for (std::uint32_t draw = 0; draw < fanout; ++draw)
          positions[draw] = lanes.positions[draw][lane];
        EXPECT_EQ(positions, select(selection, lanes.degrees[lane], key, lanes.vertices[lane]))
            << hwy::TargetName(target);
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
  EXPECT_GT(compared, 800);
}

// With no rejection, multiples of 3 would come twice as often as the others.
TEST(DrawTest, RangeReductionHasNoBias) {
  std::vector<std::int64_t> counts(3);
  Draws draws(1, 2);
  for (int i = 0; i < 30'000; ++i) ++counts[draws.below(0xC0000000) % 3];
  EXPECT_LT(chi_square_z(counts), 5);
}

TEST(DrawTest, SelectionWithoutReplacementIsDistinctAtAnySize) {
  for (const std::uint32_t fanout : {1U, 255U, 256U, 257U, 5000U}) {
    for (const std::uint32_t degree : {fanout + 1, 2 * fanout, 9 * fanout, 4'000'000'000U}) {
      const auto positions = select({.fanout = fanout}, degree, degree);
      const std::set<std::uint32_t> distinct(positions.begin(), positions.end());
      EXPECT_EQ(distinct.size(), fanout);
      EXPECT_LT(*distinct.rbegin(), degree);
    }
  }
}

}  // namespace
}  // namespace edgeloam::test
