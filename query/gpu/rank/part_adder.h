// How a block adds up a part of a tile, in shared memory. For tile_sweep.cu. The loop is bound by
// its instructions as much as by memory, so it has no branch for each edge.
#pragma once

#include <algorithm>
#include <array>

#include "query/gpu/cuda/primitives.h"
#include "query/gpu/rank/tile_sweep.h"

namespace edgeloam::query {

/// Shared memory keeps the low 32 bits of each sum. The rest, seldom any, spills to global memory.
/// Shares of 64 bits nearly always have more, so for those it keeps the high halves too.
struct TileSums {
  __device__ void spill(std::uint32_t slot, std::uint32_t high) {
    atomicAdd(reinterpret_cast<std::uint32_t*>(all + (first_place + slot)) + 1, high);
    spilled = 1;
  }

  std::uint32_t* low;
  std::uint32_t* high;
  std::uint64_t* all;
  std::uint32_t first_place;
  int spilled = 0;
};

/// Shifts the carry of a + b into the bits. The compiler would take four instructions for it.
inline __device__ std::uint32_t push_carry(std::uint32_t bits, std::uint32_t a, std::uint32_t b) {
  asm("add.cc.u32 %1, %1, %2; addc.u32 %0, %0, %0;" : "+r"(bits), "+r"(a) : "r"(b));
  return bits;
}

/// One lane's part of a piece: eight halves of 16 bits, of which each record's first is its source.
template <std::uint32_t kKind, class Word, bool kWeighted>
class LanePiece {
 public:
  __device__ void load_records(const PartView& part, std::uint32_t piece) {
    // Edges are read once an iteration, and must not push the shares out of the cache.
    words_ = __ldcs(part.pieces + (piece * kWarpLanes + threadIdx.x % kWarpLanes));
    windows_ = __ldcs(part.windows + piece);
    if constexpr (kWeighted) {
      const float4* own = part.weights + (piece * 2 * kWarpLanes + threadIdx.x % kWarpLanes);
      const float4 first = __ldcs(own);
      const float4 rest = kRecords < 4 ? __ldcs(own + kWarpLanes) : first;
      weights_ = {first.x, first.y, first.z, first.w, rest.x, rest.y, rest.z};
    }
  }

  __device__ void load_shares(const Word* shares) {
#pragma unroll
    for (unsigned record = 0; record < kRecords; ++record) {
      const unsigned word = record * kHalves / 2;
      const std::uint32_t two = word < 2 ? windows_.x : windows_.y;
      const std::uint32_t window = word % 2 == 0 ? two & 0xFFFF : two >> 16;
      shares_[record] =
          half(2 * word) == kWindowSources ? 0 : shares[window * kWindowSources + half(2 * word)];
    }
  }

  __device__ void add_to(TileSums& sums) const {
    if constexpr (sizeof(Word) == sizeof(ExactWord))
      add_both_halves(sums);
    else
      add_low_halves(sums);
  }

 private:
  static constexpr unsigned kHalves = slots_in_record(kKind) + 1;
  static constexpr unsigned kRecords = 8 / kHalves;

  __device__ void add_both_halves(TileSums& sums) const {
    std::array<std::uint64_t, 8> all;
    std::array<std::uint32_t, 8> before;
    for_each_edge([&](unsigned at, std::uint64_t share) {
      all[at] = kWeighted ? weighted_units(__longlong_as_double(static_cast<std::int64_t>(share)),
                                           weights_[at - at / kHalves - 1])
                          : share;
      before[at] = atomicAdd(sums.low + half(at), low_half(all[at]));
    });
    for_each_edge([&](unsigned at, std::uint64_t /*share*/) {
      atomicAdd(sums.high + half(at), high_half(all[at] + before[at]));
    });
  }

  __device__ void add_low_halves(TileSums& sums) const {
    // All the additions start before any is waited for.
    std::array<std::uint32_t, 8> before;
    std::uint32_t any_high = 0;
    for_each_edge([&](unsigned at, std::uint64_t units) {
      before[at] = atomicAdd(sums.low + half(at), low_half(units));
      any_high |= high_half(units);
    });
    std::uint32_t carries = 0;  // a bit for each half, the first one highest
    for_each_edge([&](unsigned at, std::uint64_t units) {
      carries = push_carry(at % kHalves == 1 ? 2 * carries : carries, before[at], low_half(units));
    });
    for (; carries != 0; carries &= ~(0x8000'0000U >> __clz(carries)))
      sums.spill(half(__clz(carries) - 24), 1);
    if (any_high == 0) return;
    for_each_edge([&](unsigned at, std::uint64_t units) {
      if (high_half(units) != 0) sums.spill(half(at), high_half(units));
    });
  }

  __device__ std::uint32_t half(unsigned at) const {
    const std::uint32_t word = (at & 4) == 0 ? ((at & 2) == 0 ? words_.x : words_.y)
                                             : ((at & 2) == 0 ? words_.z : words_.w);
    return __byte_perm(word, 0, at % 2 == 0 ? 0x4432 : 0x4410);
  }

  template <class Visit>
  __device__ void for_each_edge(Visit visit) const {
#pragma unroll
    for (unsigned at = 0; at < 8; ++at) {
      if (at % kHalves != 0) visit(at, unpack(shares_[at / kHalves]));
    }
  }

  uint4 words_;
  uint2 windows_;
  std::array<Word, kRecords> shares_;
  std::array<float, 7> weights_;
};

/// Warps take turns of two pieces, so that the loads of those overlap. `turn` is this warp's
/// next, counted from the part's first piece of that kind, and goes on into the next kind.
template <std::uint32_t kKind, class Word, bool kWeighted>
__device__ void add_kind(const PartView& part, std::uint32_t kind_first, std::uint32_t kind_end,
                         const Word* shares, TileSums& sums, std::uint32_t& turn) {
  constexpr unsigned kAtOnce = kWeighted ? 1 : 2;  // as the registers allow
  const std::uint32_t first = std::max(kind_first, part.first_piece);
  const std::uint32_t end = std::max(first, std::min(kind_end, part.end_piece));
  const std::uint32_t turns = (end - first + kAtOnce - 1) / kAtOnce;
  for (; turn < turns; turn += blockDim.x / kWarpLanes) {
    const std::uint32_t piece = first + turn * kAtOnce;
    std::array<LanePiece<kKind, Word, kWeighted>, kAtOnce> pieces;
#pragma unroll
    for (unsigned i = 0; i < kAtOnce; ++i)
      pieces[i].load_records(part, std::min(piece + i, end - 1));
#pragma unroll
    for (auto& one : pieces) one.load_shares(shares);
#pragma unroll
    for (unsigned i = 0; i < kAtOnce; ++i) {
      if (i == 0 || piece + i < end) pieces[i].add_to(sums);
    }
  }
  turn -= turns;
}

template <bool kWeighted, class Word>
__device__ void add_part(const PartView& part, const Word* shares, TileSums& sums) {
  std::uint32_t turn = threadIdx.x / kWarpLanes;
  add_kind<0, Word, kWeighted>(part, 0, part.first_of_kind_1, shares, sums, turn);
  add_kind<1, Word, kWeighted>(part, part.first_of_kind_1, part.first_of_kind_2, shares, sums,
                               turn);
  add_kind<2, Word, kWeighted>(part, part.first_of_kind_2, part.end_piece, shares, sums, turn);
}

}  // namespace edgeloam::query
