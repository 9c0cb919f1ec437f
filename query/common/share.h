// What a vertex sends along its edges, on every device. It is an integer number of units, so a sum
// does not depend on its order.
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

/// A pending edit. Sums are integers, so removed copies can be added with the rest and then
/// subtracted exactly.
struct EdgeDelta {
  std::uint32_t target;
  std::uint32_t source;
  std::int64_t copies;
};

}  // namespace edgeloam::query
