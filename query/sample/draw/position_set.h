#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace edgeloam::query {

/// The positions that Floyd's selection has taken from one list. It is emptied for each vertex, so
/// entries carry a stamp instead of being erased.
class PositionSet {
 public:
  void reset(std::uint32_t size) {
    stamp_ += kOneStamp;
    if (stamp_ == 0 || std::size_t{size} * 4 > entries_.size()) [[unlikely]] {
      entries_.assign(std::max(entries_.size(), std::bit_ceil(std::size_t{size} * 4)), 0);
      mask_ = entries_.size() - 1;
      stamp_ = kOneStamp;
    }
  }

  bool contains(std::uint32_t position) const {
    return entries_[slot_for(position)] == (stamp_ | position);
  }
  void insert(std::uint32_t position) { entries_[slot_for(position)] = stamp_ | position; }

 private:
  static constexpr std::uint64_t kOneStamp = std::uint64_t{1} << 32;

  std::size_t slot_for(std::uint32_t position) const {
    std::size_t slot = position & mask_;
    // One test for "this stamp, another position", which is rare and so well predicted.
    while ((entries_[slot] ^ (stamp_ | position)) - 1 < kOneStamp - 1) [[unlikely]] {
      slot = (slot + 1) & mask_;
    }
    return slot;
  }

  std::vector<std::uint64_t> entries_ = std::vector<std::uint64_t>(1024);
  std::size_t mask_ = 1023;
  std::uint64_t stamp_ = 0;
};

}  // namespace edgeloam::query
