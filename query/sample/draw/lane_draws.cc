#include "query/sample/draw/lane_draws.h"

// Highway compiles this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "query/sample/draw/lane_draws.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace edgeloam::query::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR
bool select_vectors(Selection /*selection*/, StreamKey /*key*/, LaneDraws* /*lanes*/) {
  return false;
}
#else

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<std::uint32_t, LaneDraws::kLanes> kWords;
constexpr hn::RepartitionToWide<decltype(kWords)> kProducts;
using Words = hn::Vec<decltype(kWords)>;

HWY_INLINE void multiply(Words a, Words b, Words& high, Words& low) {
  const auto odd_lanes = [](Words words) HWY_ATTR {
    return hn::BitCast(kWords, hn::ShiftRight<32>(hn::BitCast(kProducts, words)));
  };
  const auto even = hn::MulEven(a, b);
  const auto odd = hn::MulEven(odd_lanes(a), odd_lanes(b));
  high = hn::OddEven(hn::BitCast(kWords, odd), hn::BitCast(kWords, hn::ShiftRight<32>(even)));
  low = hn::OddEven(hn::BitCast(kWords, hn::ShiftLeft<32>(odd)), hn::BitCast(kWords, even));
}

// Philox for the counter (vertex, block, 0, seed), into four rows from `rows` on.
HWY_INLINE void philox_block(StreamKey key, Words vertices, Words seeds, std::uint32_t block,
                             std::uint32_t* rows) {
  Words w0 = vertices;
  Words w1 = hn::Set(kWords, block);
  Words w2 = hn::Zero(kWords);
  Words w3 = seeds;
#pragma GCC unroll 10
  for (std::uint32_t round = 0; round < 10; ++round) {
    const Words key_low = hn::Set(kWords, static_cast<std::uint32_t>(key) + round * kPhiloxLowStep);
    const Words key_high =
        hn::Set(kWords, static_cast<std::uint32_t>(key >> 32) + round * kPhiloxHighStep);
    const Words into_first = hn::Xor(w1, key_low);
    const Words into_third = hn::Xor(w3, key_high);
    Words high0;
    Words high2;
    multiply(w0, hn::Set(kWords, kPhiloxFirstFactor), high0, w3);
    multiply(w2, hn::Set(kWords, kPhiloxSecondFactor), high2, w1);
    w0 = hn::Xor(high2, into_first);
    w2 = hn::Xor(high0, into_third);
  }
  hn::Store(w0, kWords, rows);
  hn::Store(w1, kWords, rows + LaneDraws::kLanes);
  hn::Store(w2, kWords, rows + 2 * LaneDraws::kLanes);
  hn::Store(w3, kWords, rows + 3 * LaneDraws::kLanes);
}

bool select_vectors(Selection selection, StreamKey key, LaneDraws* lanes) {
  auto& rows = lanes->positions;
  for (std::uint32_t draw = 0; draw < selection.fanout; draw += 4) {
    for (std::size_t lane = 0; lane < LaneDraws::kLanes; lane += hn::Lanes(kWords)) {
      philox_block(key, hn::Load(kWords, &lanes->vertices[lane]),
                   hn::Load(kWords, &lanes->seeds[lane]), draw / 4, &rows[draw][lane]);
    }
  }
  auto may_reject = hn::FirstN(kWords, 0);
  for (std::uint32_t draw = 0; draw < selection.fanout; ++draw) {
    const std::uint32_t later_draws = selection.replace ? 0 : selection.fanout - 1 - draw;
    const std::uint32_t earlier_draws = selection.replace ? 0 : draw;
    for (std::size_t lane = 0; lane < LaneDraws::kLanes; lane += hn::Lanes(kWords)) {
      const Words bound =
          hn::Sub(hn::Load(kWords, &lanes->degrees[lane]), hn::Set(kWords, later_draws));
      Words drawn;
      Words remainder;
      multiply(hn::Load(kWords, &rows[draw][lane]), bound, drawn, remainder);
      may_reject = hn::Or(may_reject, hn::Lt(remainder, bound));
      auto taken = hn::FirstN(kWords, 0);
      for (std::uint32_t earlier = 0; earlier < earlier_draws; ++earlier) {
        taken = hn::Or(taken, hn::Eq(drawn, hn::Load(kWords, &rows[earlier][lane])));
      }
      hn::Store(hn::IfThenElse(taken, hn::Sub(bound, hn::Set(kWords, 1)), drawn), kWords,
                &rows[draw][lane]);
    }
  }
  return hn::AllFalse(kWords, may_reject);
}
#endif

}  // namespace edgeloam::query::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgeloam::query {

HWY_EXPORT(select_vectors);

bool select_in_lanes(Selection selection, StreamKey key, LaneDraws& lanes) {
  return HWY_DYNAMIC_DISPATCH(select_vectors)(selection, key, &lanes);
}

}  // namespace edgeloam::query
#endif
