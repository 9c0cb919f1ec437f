// PageRank's arithmetic, for every device. Rank is an integer number of units, so a sum does not
// depend on its order, and any device or thread count gives the same bits. No floating-point
// expression here has both a product and a sum, which a compiler could fuse.
#pragma once

#include <cstdint>

#include "query/common/share.h"

namespace edgeloam::query {

/// The total is 0 only where every vertex was removed.
EDGELOAM_HOST_DEVICE double score_of(std::uint64_t units, std::uint64_t total) {
  return static_cast<double>(units) / static_cast<double>(total != 0 ? total : 1);
}

/// The out-degree that stands for a removed vertex, whose rank is 0.
inline constexpr std::uint32_t kRemovedVertex = UINT32_MAX;

/// What one iteration adds up over all vertices.
struct RankTotals {
  constexpr RankTotals& operator+=(const RankTotals& more) {
    change += more.change;
    dangling += more.dangling;
    return *this;
  }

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
