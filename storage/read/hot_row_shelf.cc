#include "storage/read/hot_row_shelf.h"

namespace edgeloam::storage {
namespace {

std::vector<std::int64_t> shelf_key(const Table& table) {
  std::vector<std::int64_t> key;
  for (const auto& piece : table.pieces())
    key.insert(key.end(), {piece->segment.id(), piece->segment.table_checksum()});
  return key;
}

}  // namespace

HotRowShelf::Claim HotRowShelf::claim(const Table& table) {
  const auto key = shelf_key(table);
  const std::scoped_lock lock(mutex_);
  const auto found = kept_.find(key);
  if (found == kept_.end()) return claim_new();
  Kept& kept = found->second;
  if (!kept.rows->is_stale()) return {.number = kept.number, .bytes = kept.rows->bytes()};
  if (kept.rows.use_count() > 1) return claim_new();
  const Claim their_room{.number = kept.number, .bytes = kept.rows->bytes()};
  kept_.erase(found);
  return their_room;
}

std::shared_ptr<HotRows> HotRowShelf::open(const Table& table, Claim claim,
                                           std::uint64_t more_bytes, Reservation& memory,
                                           std::uint64_t budget_bytes) {
  if (claim.bytes + more_bytes == 0) return nullptr;
  const auto key = shelf_key(table);
  const std::scoped_lock lock(mutex_);
  auto found = kept_.find(key);
  if (found == kept_.end() || found->second.number != claim.number) {
    const auto rows = std::make_shared<HotRows>(table, budget_bytes);
    rows->grow(claim.bytes);
    found = kept_.insert_or_assign(key, Kept{.number = claim.number, .rows = rows}).first;
  }
  const std::shared_ptr<HotRows>& rows = found->second.rows;
  rows->grow(more_bytes);
  memory.give_to(cache_of({.number = claim.number, .bytes = rows->bytes()}), more_bytes);
  return rows;
}

void HotRowShelf::release(unsigned number) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(kept_, [&](const auto& entry) { return entry.second.number == number; });
}

}  // namespace edgeloam::storage
