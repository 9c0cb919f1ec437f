// PageRank's arithmetic, for every device. Rank is an integer number of units, so a sum does not
// depend on its order, and any device or thread count gives the same bits. No floating-point
// expression here has both a product and a sum, which a compiler could fuse.
#pragma once

#include <bit>
#include <cstdint>

#include "query/common/host_device.h"

namespace edgeloam::query {

/// Ranks and shares are stored as one of two words. A CompactWord is 27 significant bits and a
/// shift, and halves the memory that the random reads cover. An ExactWord is the number itself.
using CompactWord = std::uint32_t;
using ExactWord = std::uint64_t;

inline constexpr unsigned kShiftBits = 5;
inline constexpr std::uint32_t kShiftMask = (1U << kShiftBits) - 1;
inline constexpr unsigned kSignificantBits = 32 - kShiftBits;

EDGELOAM_HOST_DEVICE std::uint64_t unpack(ExactWord word) { return word; }
EDGELOAM_HOST_DEVICE std::uint64_t unpack(CompactWord word) {
  return std::uint64_t{word >> kShiftBits} << (word & kShiftMask);
}

template <class Word>
EDGELOAM_HOST_DEVICE Word pack(std::uint64_t units) {
  if constexpr (sizeof(Word) == sizeof(ExactWord)) {
    return units;
  } else {
    const auto excess = static_cast<std::uint32_t>(units >> kSignificantBits);
#ifdef __CUDA_ARCH__
    const unsigned shift = 32 - __clz(static_cast<int>(excess));
#else
    const unsigned shift = std::bit_width(excess);
#endif
    const std::uint32_t rounded = (static_cast<std::uint32_t>(units << 1 >> shift) + 1) >> 1;
    return (rounded - (rounded >> kSignificantBits)) << kShiftBits | shift;
  }
}

/// The total is 0 only where every vertex was removed.
EDGELOAM_HOST_DEVICE double score_of(std::uint64_t units, std::uint64_t total) {
  return static_cast<double>(units) / static_cast<double>(total != 0 ? total : 1);
}

/// What an edge carries of its source's share. A removed edge may outweigh all that its source has
/// left. It is added and then taken away again, so any value serves that fits.
EDGELOAM_HOST_DEVICE std::uint64_t weighted_units(double share, float weight) {
  const double units = share * weight;
#ifdef __CUDA_ARCH__
  return __double2ll_rz(units);  // which saturates
#else
  constexpr double kMostUnits = 0x1.fffffffffffffp62;
  return static_cast<std::int64_t>(units < kMostUnits ? units : kMostUnits);
#endif
}

/// The out-degree that stands for a removed vertex, whose rank is 0.
inline constexpr std::uint32_t kRemovedVertex = UINT32_MAX;

/// A pending edit. Sums are integers, so removed copies can be added with the rest and then
/// subtracted exactly.
struct EdgeDelta {
  std::uint32_t target;
  std::uint32_t source;
  std::int64_t copies;
};

/// What one iteration adds up over all vertices.
struct RankTotals {
  std::uint64_t change = 0;    ///< In L1.
  std::uint64_t dangling = 0;  ///< The rank of vertices with no out-edges.
};

struct RankRule {
  std::uint64_t total_units;
  std::uint32_t vertices;  ///< Those that are not removed, and at least 1.
  double damping;

  /// Each vertex's rank before the first iteration.
  EDGELOAM_HOST_DEVICE std::uint64_t initial_rank() const { return total_units / vertices; }

  /// What does not follow edges: the teleport, and the dangling rank.
  EDGELOAM_HOST_DEVICE std::uint64_t spread_rank(std::uint64_t dangling) const {
    return total_units - damped(dangling < total_units ? total_units - dangling : 0);
  }
  /// Each vertex's part of that, unless the ranks are personalized.
  EDGELOAM_HOST_DEVICE std::uint64_t base_rank(std::uint64_t dangling) const {
    return spread_rank(dangling) / vertices;
  }
  EDGELOAM_HOST_DEVICE static std::uint64_t part_of(std::uint64_t units, double fraction) {
    return to_units(fraction * to_double(units));
  }

  /// Gives a vertex its new rank, and returns the share that each of its out-edges carries.
  template <class Word>
  EDGELOAM_HOST_DEVICE Word update(std::uint64_t base, std::uint64_t incoming,
                                   std::uint32_t out_degree, Word& rank, RankTotals& totals) const {
    const std::uint64_t before = unpack(rank);
    const std::uint64_t units = out_degree == kRemovedVertex ? 0 : base + damped(incoming);
    rank = pack<Word>(units);
    const std::uint64_t after = unpack(rank);
    totals.change += after > before ? after - before : before - after;
    totals.dangling += out_degree == 0 ? units : 0;
    const double divisor = out_degree + (out_degree == 0 ? 1 : 0);
    return pack<Word>(to_units(to_double(units + out_degree / 2) / divisor));
  }

 private:
  // By way of signed integers, which x86 converts in one instruction.
  EDGELOAM_HOST_DEVICE static double to_double(std::uint64_t units) {
    return static_cast<double>(static_cast<std::int64_t>(units));
  }
  EDGELOAM_HOST_DEVICE static std::uint64_t to_units(double value) {
    return static_cast<std::int64_t>(value);
  }
  EDGELOAM_HOST_DEVICE std::uint64_t damped(std::uint64_t units) const {
    return part_of(units, damping);
  }
};

}  // namespace edgeloam::query
