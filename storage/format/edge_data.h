// What an edge may carry besides its ends.
#pragma once

#include <edgeloam/types.h>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace edgeloam::storage {

/// Of one edge type. An EdgeId has a sign.
inline constexpr std::uint64_t kMaxEdgeIds = INT64_MAX;

/// These bytes are stored in commits.
struct EdgeData {
  Time time = 0;
  std::uint64_t id = 0;
  float weight = 1;
  std::uint32_t padding = 0;
};

/// Which of them an edge type has.
struct EdgeColumns {
  bool any() const { return weights || times || id_bytes != 0; }
  /// About how large a partition of this size is.
  std::uint64_t partition_bytes(std::uint64_t vertices, std::uint64_t edges) const {
    return 4 * vertices + edges * (4 + (weights ? 12 : 0) + (times ? 8 : 0) + id_bytes);
  }
  static unsigned id_bytes_for(std::uint64_t id_count) { return id_count >> 32 == 0 ? 4 : 8; }

  bool weights = false;
  bool times = false;
  unsigned id_bytes = 0;
};

/// A list's scale is the largest of these over its weights.
inline std::uint8_t weight_scale(float weight) {
  return static_cast<std::uint8_t>(std::bit_cast<std::uint32_t>(weight) >> 23);
}

/// A weight as an integer, so that sums of them are exact. The largest in a list gets from 2^31 up
/// to 2^32 units, and a positive one at least one.
inline std::uint64_t weight_units(float weight, std::uint8_t scale) {
  const auto factor = std::bit_cast<double>(std::uint64_t{1023U + 158U - scale} << 52);
  return std::max<std::int64_t>(static_cast<std::int64_t>(weight * factor), weight > 0 ? 1 : 0);
}

}  // namespace edgeloam::storage
