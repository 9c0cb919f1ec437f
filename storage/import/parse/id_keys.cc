#include "storage/import/parse/id_keys.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "storage/base/fail.h"
#include "storage/format/page.h"

namespace edgeloam::storage {

IdKeys::Slot& IdKeys::Shard::slot_for(std::string_view id, std::uint32_t hash) {
  const std::size_t mask = slots.size() - 1;
  std::size_t at = hash & mask;
  while (slots[at].key != 0 && (slots[at].hash != hash || slots[at].id != id)) at = (at + 1) & mask;
  return slots[at];
}

void IdKeys::Shard::grow() {
  for (const Slot& slot : std::exchange(slots, std::vector<Slot>(slots.size() * 2))) {
    if (slot.key != 0) slot_for(slot.id, slot.hash) = slot;
  }
}

IdKey IdKeys::intern(std::string_view id) {
  const std::uint64_t wide_hash = std::hash<std::string_view>()(id);
  const auto hash = static_cast<std::uint32_t>(wide_hash);
  Shard& shard = shards_[(wide_hash >> 32) % shards_.size()];
  const std::scoped_lock lock(shard.mutex);
  Slot& slot = shard.slot_for(id, hash);
  if (slot.key != 0) return slot.key;

  const std::uint64_t key = next_key_++;
  if (key >= kMaxVertices) {
    fail(ErrorCode::kUnsupported, "an import takes at most {} text or large integer ids",
         kMaxVertices - kFirstInterned);
  }
  auto* copy = static_cast<char*>(shard.text.allocate(id.size(), 1));
  std::ranges::copy(id, copy);
  slot = {.id = {copy, id.size()}, .hash = hash, .key = static_cast<IdKey>(key)};
  memory_bytes_ += id.size() + 3 * sizeof(Slot);
  if (++shard.used * 2 > shard.slots.size()) shard.grow();
  return static_cast<IdKey>(key);
}

std::vector<std::string_view> IdKeys::interned() const {
  std::vector<std::string_view> ids(next_key_ - kFirstInterned);
  for (const Shard& shard : shards_) {
    for (const Slot& slot : shard.slots) {
      if (slot.key != 0) ids[slot.key - kFirstInterned] = slot.id;
    }
  }
  return ids;
}

}  // namespace edgeloam::storage
