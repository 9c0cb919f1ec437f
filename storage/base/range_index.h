#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace edgeloam {

/// Tells which of some consecutive ranges, from 0 on, holds a value. It looks up the value's high
/// bits, where a binary search would mispredict several times.
class RangeIndex {
 public:
  RangeIndex() = default;
  /// Requires rising ends.
  explicit RangeIndex(std::vector<std::uint32_t> ends)
      : ends_(std::move(ends)), end_(ends_.empty() ? 0 : ends_.back()) {
    constexpr std::uint64_t kEntriesPerRange = 64;
    while ((end_ >> shift_) > kEntriesPerRange * ends_.size()) ++shift_;
    std::uint32_t range = 0;
    for (std::uint64_t value = 0; value < end_; value += std::uint64_t{1} << shift_) {
      while (value >= ends_[range]) ++range;
      first_candidates_.push_back(range);
    }
  }

  std::size_t size() const { return ends_.size(); }
  std::uint32_t end() const { return end_; }
  /// Requires value < end().
  std::uint32_t range_of(std::uint32_t value) const {
    std::uint32_t range = first_candidates_[value >> shift_];
    while (value >= ends_[range]) ++range;
    return range;
  }

 private:
  std::vector<std::uint32_t> ends_;
  std::vector<std::uint32_t> first_candidates_;
  unsigned shift_ = 0;
  std::uint32_t end_ = 0;
};

}  // namespace edgeloam
