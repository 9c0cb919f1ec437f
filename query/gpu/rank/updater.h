// For tile_sweep.cu.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "query/gpu/cuda/primitives.h"
#include "query/gpu/rank/tile_sweep.h"

namespace edgeloam::query {

/// Where a block's warps leave their totals.
struct WarpTotals {
  std::array<std::uint64_t, kWarpLanes> changes;
  std::array<std::uint64_t, kWarpLanes> danglings;
};

/// One thread's part in giving vertices their new ranks. Iteration -1 gives them their first. The
/// plain form has no other, no weights and no personalization, and a third fewer instructions.
template <class Word, bool kPlain>
class Updater {
 public:
  __device__ Updater(const RankState<Word>& state, int iteration, bool warm, std::uint64_t dangling)
      : state_(state),
        shares_(state.shares_before(iteration + 1)),
        starting_(!kPlain && iteration < 0) {
    const RankRule& rule = state.rule;
    if (starting_) {
      base_ = warm ? 0 : is_personalized() ? rule.total_units : rule.initial_rank();
    } else {
      base_ = is_personalized() ? rule.spread_rank(dangling) : rule.base_rank(dangling);
    }
  }

  /// Takes every `step`-th of `count` places after `first`, from `offset` on. Their sums are in
  /// `low` and `high`, unless those are null, and in the state's, if `in_global`. It leaves zeros
  /// in both.
  __device__ void update(std::uint32_t first, std::uint32_t count, std::uint32_t offset,
                         std::uint32_t step, std::uint32_t* low, std::uint32_t* high,
                         bool in_global) {
    constexpr unsigned kAtOnce = 4;  // so that their loads overlap
    if (offset >= count) return;
    for (std::uint32_t left = (count - offset - 1) / step + 1; left > 0;
         left -= std::min(left, +kAtOnce), offset += kAtOnce * step) {
      std::array<std::uint32_t, kAtOnce> degrees;
      std::array<Word, kAtOnce> ranks;
      std::array<std::uint64_t, kAtOnce> sums;
#pragma unroll
      for (unsigned i = 0; i < kAtOnce; ++i) {
        const std::uint32_t place = first + offset + (i < left ? i * step : 0);
        degrees[i] = __ldcs(state_.out_degrees + place);
        ranks[i] = starting_ ? 0 : __ldcs(cuda_word(state_.ranks + place));
        sums[i] = in_global ? __ldcg(cuda_word(state_.sums + place)) : 0;
      }
#pragma unroll
      for (unsigned i = 0; i < kAtOnce; ++i) {
        if (i >= left) continue;
        const std::uint32_t slot = offset + i * step;
        if (sums[i] != 0) state_.sums[first + slot] = 0;
        if (low != nullptr) sums[i] += std::exchange(low[slot], 0);
        if (high != nullptr) sums[i] += halves(std::exchange(high[slot], 0), 0);
        update_one(first + slot, sums[i], degrees[i], ranks[i]);
      }
    }
  }

  /// All threads of the block call it.
  __device__ void add_totals_to(RankTotals& into, WarpTotals& warps) {
    add_up_warp();
    if (threadIdx.x % kWarpLanes == 0) {
      warps.changes[threadIdx.x / kWarpLanes] = totals_.change;
      warps.danglings[threadIdx.x / kWarpLanes] = totals_.dangling;
    }
    __syncthreads();
    if (threadIdx.x >= kWarpLanes) return;
    totals_ = {};
    if (threadIdx.x < blockDim.x / kWarpLanes)
      totals_ = {.change = warps.changes[threadIdx.x], .dangling = warps.danglings[threadIdx.x]};
    add_up_warp();
    if (threadIdx.x != 0) return;
    add_to(&into.change, totals_.change);
    add_to(&into.dangling, totals_.dangling);
  }

 private:
  __device__ bool is_personalized() const { return !kPlain && state_.jumps != nullptr; }

  __device__ void update_one(std::uint32_t place, std::uint64_t incoming, std::uint32_t degree,
                             Word rank) {
    const std::uint64_t base =
        is_personalized() ? RankRule::part_of(base_, state_.jumps[place]) : base_;
    const bool weighted =
        !kPlain && sizeof(Word) == sizeof(double) && state_.out_weights != nullptr;
    const double weight = weighted ? state_.out_weights[place] : 1;
    if (weighted && degree != kRemovedVertex) degree = weight > 0 ? 1 : 0;
    Word share = state_.rule.update(starting_ ? base + incoming : base, starting_ ? 0 : incoming,
                                    degree, rank, totals_);
    if (weighted)
      share = __double_as_longlong(degree == 1 ? static_cast<double>(share) / weight : 0);
    shares_[place] = share;
    state_.ranks[place] = rank;
  }

  __device__ void add_up_warp() {
#pragma unroll
    for (unsigned distance = kWarpLanes / 2; distance > 0; distance /= 2) {
      totals_.change += __shfl_down_sync(~0U, totals_.change, distance);
      totals_.dangling += __shfl_down_sync(~0U, totals_.dangling, distance);
    }
  }

  const RankState<Word>& state_;
  Word* shares_;
  bool starting_;
  std::uint64_t base_ = 0;
  RankTotals totals_;
};

}  // namespace edgeloam::query
