// Which shard owns a vertex index or an edge id. Changing anything here changes the format.
#pragma once

#include <cstdint>

namespace edgeloam::storage {

inline constexpr std::uint32_t kMaxShards = 1024;

/// Each `count` consecutive numbers go one to each shard, in a rotation that a hash chooses. So
/// shards get equally many rows, whatever pattern the busy numbers have, and a number's place on
/// its shard is a division. A whole store is the only shard of one.
struct Shard {
  constexpr bool is_whole() const { return count == 1; }

  constexpr std::uint64_t place_of(std::uint64_t number) const {
    // Most processors divide 32 bits several times as fast.
    return number >> 32 == 0 ? static_cast<std::uint32_t>(number) / count : number / count;
  }
  constexpr std::uint32_t owner_of(std::uint64_t number) const {
    const std::uint64_t place = place_of(number);
    return wrapped(static_cast<std::uint32_t>(number - place * count) + rotation(place));
  }
  constexpr bool owns(std::uint64_t number) const {
    return is_whole() || owner_of(number) == index;
  }

  /// The number that this shard has at a place.
  constexpr std::uint64_t number_at(std::uint64_t place) const {
    return place * count + wrapped(index + count - rotation(place));
  }
  /// How many of the numbers below `end` it owns.
  constexpr std::uint64_t count_below(std::uint64_t end) const {
    const std::uint64_t place = place_of(end);
    return place + (number_at(place) < end ? 1 : 0);
  }

  constexpr Shard sibling(std::uint32_t its_index) const { return {its_index, count}; }
  bool operator==(const Shard&) const = default;

  std::uint32_t index = 0;
  std::uint32_t count = 1;

 private:
  constexpr std::uint32_t rotation(std::uint64_t place) const {
    std::uint64_t mixed = place * 0x9E37'79B9'7F4A'7C15;
    mixed = (mixed ^ mixed >> 32) * 0xD6E8'FEB8'6659'FD93;
    return static_cast<std::uint32_t>((mixed >> 32) * count >> 32);
  }
  constexpr std::uint32_t wrapped(std::uint32_t sum) const {
    return sum - (sum >= count ? count : 0);
  }
};

}  // namespace edgeloam::storage
