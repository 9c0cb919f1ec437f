#include "storage/read/row_cache.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "storage/runtime/call_context.h"

namespace edgeloam::storage {

RowCache::RowCache(std::size_t row_bytes, std::uint64_t memory_bytes)
    : row_bytes_(row_bytes),
      capacity_(memory_bytes / (row_bytes + kBytesPerKey)),
      rows_(capacity_ * row_bytes, /*huge_pages=*/false) {}

void RowCache::announce(std::span<const std::int64_t> keys) { mark(keys, announced_++, true); }
void RowCache::begin(std::span<const std::int64_t> keys) { mark(keys, begun_++, false); }

void RowCache::mark(std::span<const std::int64_t> keys, std::uint32_t batch, bool used) {
  const std::uint32_t bit = 1U << (batch % kMostBatchesAhead);
  for (const std::int64_t key : keys) {
    if (key % 256 == 0) check_cancelled();
    const auto entry = uses_.try_emplace(key).first;
    const std::uint32_t uses = entry->second = used ? entry->second | bit : entry->second & ~bit;
    if (uses == 0) uses_.erase(entry);
    if (const auto slot = slot_of_.find(key); slot != slot_of_.end())
      slots_[slot->second].uses = uses;
  }
}

std::uint64_t RowCache::worth(const Slot& slot) const {
  const std::uint64_t wait = std::countr_zero(std::rotr(slot.uses, static_cast<int>(begun_ % 32)));
  return (32 - wait) << 32 | slot.hits;
}

const std::byte* RowCache::find(std::uint64_t key) {
  const auto slot = slot_of_.find(key);
  if (slot == slot_of_.end()) {
    ++misses_;
    return nullptr;
  }
  ++hits_;
  ++slots_[slot->second].hits;
  return &rows_[slot->second * row_bytes_];
}

void RowCache::report_to(CacheCounters& counters) {
  counters.hits += std::exchange(hits_, 0);
  counters.misses += std::exchange(misses_, 0);
}

// The least of a few stands for the least of all, which would take a queue to find.
void RowCache::offer(std::uint64_t key, const std::byte* row) {
  constexpr std::size_t kCompared = 16;
  if (capacity_ == 0 || slot_of_.contains(key)) return;
  const auto uses = uses_.find(key);
  const Slot offered{.key = key, .uses = uses != uses_.end() ? uses->second : 0, .hits = 0};
  std::size_t slot = slots_.size();
  if (slot < capacity_) {
    slots_.push_back(offered);
  } else {
    slot = hand_;
    for (std::size_t i = 0; i < kCompared; ++i, hand_ = (hand_ + 1) % capacity_) {
      if (worth(slots_[hand_]) < worth(slots_[slot])) slot = hand_;
    }
    if (worth(slots_[slot]) > worth(offered)) {
      slots_[slot].hits /= 2;  // so that what was hot once does not stay for ever
      return;
    }
    slot_of_.erase(slots_[slot].key);
    slots_[slot] = offered;
  }
  slot_of_[key] = slot;
  std::copy_n(row, row_bytes_, &rows_[slot * row_bytes_]);
}

}  // namespace edgeloam::storage
