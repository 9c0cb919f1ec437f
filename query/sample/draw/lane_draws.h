#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "query/common/draw.h"

namespace edgeloam::query {

/// The draws of several lists at once, one list in each SIMD lane.
struct LaneDraws {
  static constexpr std::size_t kLanes = 16;
  /// Floyd's selection compares each draw with all before it, which pays only for few.
  static constexpr std::uint32_t kMaxFanout = 64;
  using Row = std::array<std::uint32_t, kLanes>;

  alignas(64) Row vertices{};
  Row seeds{};
  Row degrees{};
  std::array<Row, kMaxFanout> positions{};  ///< By draw, then by lane.
};

/// What select_positions() gives for each lane. Requires lists that are not taken whole, and a
/// fan-out within the limit. False in the rare case that a draw may need a second attempt, or
/// where there is no SIMD: the caller then selects one list at a time.
bool select_in_lanes(Selection selection, StreamKey key, LaneDraws& lanes);

}  // namespace edgeloam::query
