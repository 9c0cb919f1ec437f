#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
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

/// Keeps the pages that were used most. It belongs to one thread at a time.
class PageCache {
 public:
  explicit PageCache(std::uint64_t memory_bytes);

  /// Null if it is not cached. Valid until the next offer().
  const std::byte* find(std::uint64_t key);
  /// Keeps the page if there is room, or another has not been used of late.
  void offer(std::uint64_t key, const std::byte* page);
  /// Adds the lookups since the last report.
  void report_to(CacheCounters& counters);

 private:
  struct Slot {
    std::uint64_t key;
    std::uint32_t hits;
  };

  std::size_t capacity_;
  LargeArray<std::byte> pages_;
  std::vector<Slot> slots_;
  BlockPool blocks_{0};  // so that the table's memory goes with it
  std::pmr::unsynchronized_pool_resource nodes_{&blocks_};
  std::pmr::unordered_map<std::uint64_t, std::size_t> slot_of_{&nodes_};
  std::size_t hand_ = 0;
  std::uint64_t hits_ = 0;
  std::uint64_t misses_ = 0;
};

}  // namespace edgeloam::storage
