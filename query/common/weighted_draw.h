// The rule for draws by weight, on every device. A list's weight units lie end to end, and later
// draws pass over those of the edges that are gone.
#pragma once

#include <cstddef>
#include <cstdint>

#include "query/common/draw.h"

namespace edgeloam::query {

/// The units of an edge that was drawn or is excluded.
struct Gap {
  std::uint64_t start;
  std::uint64_t units;
};

/// What is left of one list. Its gaps lie in the caller's array, in rising order.
struct UnitsLeft {
  /// The next draw, as a unit of the whole list. Requires that some are left.
  EDGELOAM_HOST_DEVICE std::uint64_t draw(Draws& draws, const Gap* gaps) {
    std::uint64_t unit = draws.wide_below(units);
    for (passed = 0; passed < gap_count && gaps[passed].start <= unit; ++passed)
      unit += gaps[passed].units;
    return unit;
  }

  /// Takes out the edge of the last draw. The array must have room for one more.
  EDGELOAM_HOST_DEVICE void remove(Gap gap, Gap* gaps) {
    for (std::size_t later = gap_count++; later > passed; --later) gaps[later] = gaps[later - 1];
    gaps[passed] = gap;
    units -= gap.units;
  }

  std::uint64_t units = 0;
  std::size_t gap_count = 0;
  std::size_t passed = 0;  ///< The gaps before the last draw.
};

}  // namespace edgeloam::query
