#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "storage/read/hot_rows.h"
#include "storage/read/page_cache.h"

namespace edgeloam::storage {

/// Keeps the hot rows of a store's columns between calls, for as long as the memory pool has room.
/// All snapshots that have the same sealed files share them. Safe from many threads.
class HotRowShelf : public std::enable_shared_from_this<HotRowShelf> {
 public:
  /// Names hot rows for a Demand, and does not keep them alive while that waits.
  struct Claim {
    unsigned number = 0;
    std::uint64_t bytes = 0;
  };

  /// To those that the column has, unless they are stale. Else it is to new ones, with the room of
  /// any that are of no more use.
  Claim claim(const Table& table);
  Claim claim_new() { return {.number = ++numbers_}; }
  Cache cache_of(Claim claim) { return {shared_from_this(), claim.bytes, claim.number}; }

  /// Requires a reservation that holds the claim's cache and `more_bytes`, which go to the rows.
  /// Null where both are 0.
  std::shared_ptr<HotRows> open(const Table& table, Claim claim, std::uint64_t more_bytes,
                                Reservation& memory, std::uint64_t budget_bytes);
  void release(unsigned number);

  CacheCounters counters;

 private:
  struct Kept {
    unsigned number = 0;
    std::shared_ptr<HotRows> rows;
    std::vector<std::weak_ptr<const TablePiece>> pieces;
  };

  std::atomic<unsigned> numbers_ = 0;
  std::mutex mutex_;
  std::map<std::vector<std::int64_t>, Kept> kept_;
};

}  // namespace edgeloam::storage
