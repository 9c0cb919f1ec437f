#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "storage/base/mapping.h"
#include "storage/runtime/block_pool.h"

namespace edgeloam::storage {

/// The lookups of all caches of one kind. Safe from many threads.
struct CacheCounters {
  std::atomic<std::uint64_t> hits = 0;
  std::atomic<std::uint64_t> misses = 0;
};

/// Keeps rows of one size that were read from disk: first those that an announced batch will need
/// soonest, as in Belady's rule, and then those that were used most. It belongs to one thread at a
/// time.
class RowCache {
 public:
  /// What an announced or cached row takes besides its bytes.
  static constexpr std::uint64_t kBytesPerKey = 72;
  static constexpr std::size_t kMostBatchesAhead = 32;

  RowCache(std::size_t row_bytes, std::uint64_t memory_bytes);

  /// Tells it of the batch that follows those announced so far.
  void announce(std::span<const std::int64_t> keys);
  /// Turns to the oldest announced batch, which has these keys.
  void begin(std::span<const std::int64_t> keys);

  /// Null if it is not cached. Valid until the next offer().
  const std::byte* find(std::uint64_t key);
  /// Keeps the row if there is room, or it is worth more than another.
  void offer(std::uint64_t key, const std::byte* row);
  /// Adds the lookups since the last report.
  void report_to(CacheCounters& counters);

 private:
  struct Slot {
    std::uint64_t key;
    std::uint32_t uses;  // bit b % 32 for each announced batch b that has it
    std::uint32_t hits;
  };

  std::uint64_t worth(const Slot& slot) const;
  void mark(std::span<const std::int64_t> keys, std::uint32_t batch, bool used);

  std::size_t row_bytes_;
  std::size_t capacity_;
  LargeArray<std::byte> rows_;
  std::vector<Slot> slots_;
  BlockPool blocks_{0};  // so that the tables' memory goes with them
  std::pmr::unsynchronized_pool_resource nodes_{&blocks_};
  std::pmr::unordered_map<std::uint64_t, std::size_t> slot_of_{&nodes_};
  std::pmr::unordered_map<std::uint64_t, std::uint32_t> uses_{
      &nodes_};  // of every row that has any
  std::uint32_t announced_ = 0;
  std::uint32_t begun_ = 0;
  std::size_t hand_ = 0;
  std::uint64_t hits_ = 0;
  std::uint64_t misses_ = 0;
};

}  // namespace edgeloam::storage
