// One pass over a column, which the trainers on a host share.
//
// Each claims the next few windows that it will read, by a lock on the column's first file. One
// that starts while another is under way joins it there, and wraps round for the rest. In company
// they read through the page cache, the leader waits a little for the others, and the last to leave
// a window drops its pages. So the drive is read once, and the cache holds only the claims.
#pragma once

#include <algorithm>
#include <atomic>
#include <optional>

#include "storage/graph/table.h"
#include "storage/read/read_buffers.h"

namespace edgeloam::storage {

/// Cuts a column's sealed rows into equal windows, each within one piece.
struct RowWindows {
  static constexpr unsigned kMostBits = 16;

  /// Of up to that many bytes, and at least one row.
  RowWindows(const Table& table, std::uint64_t bytes);

  std::uint64_t first_row(std::size_t window) const { return std::uint64_t{window} << bits; }
  std::uint64_t end_row(std::size_t window) const { return std::min(first_row(window + 1), rows); }

  std::uint64_t rows;
  unsigned bits;
  std::size_t count;
  std::size_t buffer_bytes;  ///< For the pages of any one.
};

/// Safe from many threads. The table must outlive it.
class TableScan {
 public:
  /// The pages of one window that are to be read.
  class Visit {
   public:
    /// Requires steps that begin in order, each once, up to the count of windows.
    Visit(TableScan& scan, std::size_t step, ReadBuffer buffer);
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

    std::size_t window() const { return window_; }
    std::size_t page_count() const { return wanted_.size(); }
    /// Rows count from the window's first.
    void want(std::size_t row);
    void want_all() { std::ranges::fill(wanted_, 1); }
    /// Reads and checks what is wanted, and returns where the first row is.
    const std::byte* read();

   private:
    TableScan& scan_;
    ReadBuffer buffer_;
    std::size_t step_;
    std::size_t window_;
    std::uint64_t offset_;  // in its piece
    std::vector<std::uint8_t> wanted_;
  };

  TableScan(const Table& table, RowWindows windows, bool is_shared);

 private:
  bool is_claimed(std::size_t window) const;
  void claim(std::size_t step, bool holds) const;
  void wait_for_others(std::size_t step) const;

  const Table& table_;
  const RowWindows windows_;
  std::optional<File> claims_;
  std::size_t first_window_ = 0;
  std::atomic<bool> has_company_ = false;
};

}  // namespace edgeloam::storage
