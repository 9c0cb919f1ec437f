#include "storage/read/page_cache.h"

#include <algorithm>
#include <utility>

#include "storage/format/page.h"

namespace edgeloam::storage {

constexpr std::uint64_t kBytesPerCachedKey = 72;

PageCache::PageCache(std::uint64_t memory_bytes)
    : capacity_(memory_bytes / (kPageBytes + kBytesPerCachedKey)),
      pages_(capacity_ * kPageBytes, /*huge_pages=*/false) {}

const std::byte* PageCache::find(std::uint64_t key) {
  const auto slot = slot_of_.find(key);
  if (slot == slot_of_.end()) {
    ++misses_;
    return nullptr;
  }
  ++hits_;
  ++slots_[slot->second].hits;
  return &pages_[slot->second * kPageBytes];
}

void PageCache::report_to(CacheCounters& counters) {
  counters.hits += std::exchange(hits_, 0);
  counters.misses += std::exchange(misses_, 0);
}

// The least of a few stands for the least of all, which would take a queue to find.
void PageCache::offer(std::uint64_t key, const std::byte* page) {
  constexpr std::size_t kCompared = 16;
  if (capacity_ == 0 || slot_of_.contains(key)) return;
  std::size_t slot = slots_.size();
  if (slot < capacity_) {
    slots_.emplace_back();
  } else {
    slot = hand_;
    for (std::size_t i = 0; i < kCompared; ++i, hand_ = (hand_ + 1) % capacity_) {
      if (slots_[hand_].hits < slots_[slot].hits) slot = hand_;
    }
    if (slots_[slot].hits > 0) {
      slots_[slot].hits /= 2;  // so that what was hot once does not stay for ever
      return;
    }
    slot_of_.erase(slots_[slot].key);
  }
  slots_[slot] = {.key = key, .hits = 0};
  slot_of_[key] = slot;
  std::copy_n(page, kPageBytes, &pages_[slot * kPageBytes]);
}

}  // namespace edgeloam::storage
