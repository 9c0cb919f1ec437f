#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "query/common/permutation.h"
#include "storage/base/arithmetic.h"

namespace edgeloam::query {

/// Consecutive rows, and never none.
struct RowRun {
  std::uint64_t first;
  std::uint64_t count;
};

/// One epoch's order of reading a table. From a random row on, and wrapping at its end, the table
/// is cut into runs, which are shuffled. So each row comes exactly once.
class RunOrder {
 public:
  /// Requires runs of at least one row, and fewer than 2^32 of them.
  RunOrder(std::uint64_t rows, std::uint64_t run_rows, StreamKey key)
      : rows_(rows),
        run_rows_(run_rows),
        offset_(rows == 0 ? 0 : Draws(key, 1).wide_below(rows)),
        order_(permutation(divide_up(rows, run_rows), Draws(key, 0))) {}

  /// The next rows, up to `count`. A run is cut where they end, and at the end of the table.
  std::vector<RowRun> take(std::uint64_t count) {
    std::vector<RowRun> runs;
    while (count > 0 && next_run_ < order_.size()) {
      const std::uint64_t start = order_[next_run_] * run_rows_;
      const std::uint64_t left = std::min(run_rows_, rows_ - start) - taken_;
      const std::uint64_t first = (offset_ + start + taken_) % rows_;
      runs.push_back({.first = first, .count = std::min({left, count, rows_ - first})});
      count -= runs.back().count;
      taken_ = runs.back().count == left ? 0 : taken_ + runs.back().count;
      next_run_ += taken_ == 0 ? 1 : 0;
    }
    return runs;
  }

 private:
  std::uint64_t rows_;
  std::uint64_t run_rows_;
  std::uint64_t offset_;
  std::vector<std::uint32_t> order_;
  std::size_t next_run_ = 0;
  std::uint64_t taken_ = 0;  // of that run
};

}  // namespace edgeloam::query
