#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "storage/format/page.h"

namespace edgeloam::query {

/// A card has this many slots, so that the drive can fill one while the kernel samples another, and
/// the host takes the results of a third.
inline constexpr unsigned kCardSlots = 3;

/// The sizes of a slot's buffers.
struct CardBuffers {
  /// The most is where the drive's rate levels off. The least holds any one slice.
  static constexpr std::size_t kMostChunkBytes = 16 << 20;
  static constexpr std::size_t kLeastChunkBytes = 64 << 10;

  /// For each of that many cards.
  static CardBuffers within(std::uint64_t memory_bytes, unsigned cards) {
    return {std::clamp<std::size_t>(std::bit_floor(memory_bytes / 64 / cards), kLeastChunkBytes,
                                    kMostChunkBytes)};
  }

  std::size_t request_bytes() const { return chunk_bytes / 4; }
  std::size_t result_bytes() const { return chunk_bytes + storage::kPageBytes; }
  /// What all of a card's slots take of the host's memory, even with no P2P.
  std::size_t host_bytes() const {
    return kCardSlots * (chunk_bytes + request_bytes() + result_bytes());
  }

  std::size_t chunk_bytes = 0;  ///< A power of two.
};

}  // namespace edgeloam::query
