#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "query/common/draw.h"
#include "query/common/weighted_draw.h"
#include "query/sample/draw/candidates.h"
#include "storage/graph/live_list.h"

namespace edgeloam::query {

/// The weight sums that compaction would write for the list.
void append_weight_sums(const storage::LiveList& list, std::vector<std::uint64_t>& sums);

/// A list's candidates, laid end to end by their weight units. A draw picks one unit of those that
/// are left, and finds its edge by a search in sums(), which the caller makes.
class WeightedList {
 public:
  /// Requires a list that has an edge, and outlives this use.
  void reset(const storage::LiveList& list, const Candidates& candidates);

  /// Frees what a long list made it hold.
  void release() {
    clear_and_trim(rescaled_sums_);
    clear_and_trim(gaps_);
  }

  std::uint64_t units_left() const { return left_.units; }
  bool has_weight(std::uint32_t position) const {
    return sum_before(position + 1) != sum_before(position);
  }

  /// Starts a draw, and returns what to search sums() for.
  std::uint64_t aim(Draws& draws);
  std::span<const std::uint64_t> sums() const { return sums_; }
  /// Ends it, given how many of the sums are at most that. If `take`, its edge is not drawn again.
  storage::Place hit(std::uint32_t count, bool take);

 private:
  std::uint64_t sealed_sum(std::uint32_t count) const { return count == 0 ? 0 : sums_[count - 1]; }
  std::uint64_t sum_before(std::uint32_t position) const;

  const storage::LiveList* list_ = nullptr;
  bool own_sums_ = false;  // if so, sums_ are of the live list
  std::span<const std::uint64_t> sums_;
  std::vector<std::uint64_t> rescaled_sums_;
  std::vector<Gap> gaps_;  // rising
  UnitsLeft left_;

  // Of the draw that is under way.
  const storage::ListEdit* added_ = nullptr;
  std::uint64_t surplus_ = 0;  // live units less sealed ones, before its edge
};

}  // namespace edgeloam::query
