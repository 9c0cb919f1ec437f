#include "storage/read/hot_row_shelf.h"

#include <algorithm>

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
  auto found = kept_.find(key);
  if (found != kept_.end() && !found->second.rows->is_stale())
    return {.number = found->second.number, .bytes = found->second.rows->bytes()};
  if (found == kept_.end()) {  // a compaction may have rewritten the column
    found = std::ranges::find_if(kept_, [](const auto& entry) {
      return std::ranges::any_of(entry.second.pieces, [](auto& piece) { return piece.expired(); });
    });
  }
  if (found == kept_.end() || found->second.rows.use_count() > 1) return claim_new();
  const Claim their_room{.number = found->second.number, .bytes = found->second.rows->bytes()};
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
  // Any that another call has made meanwhile are counted already, and so can be shared.
  if (found == kept_.end() ||
      (found->second.number != claim.number && found->second.rows->is_stale())) {
    const auto rows = std::make_shared<HotRows>(table, budget_bytes);
    rows->grow(claim.bytes);
    const Table::Pieces& pieces = table.pieces();
    found =
        kept_.insert_or_assign(key, Kept{claim.number, rows, {pieces.begin(), pieces.end()}}).first;
  }
  const std::shared_ptr<HotRows>& rows = found->second.rows;
  rows->grow(more_bytes);
  memory.give_to(cache_of({.number = found->second.number, .bytes = rows->bytes()}), more_bytes);
  return rows;
}

void HotRowShelf::release(unsigned number) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(kept_, [&](const auto& entry) { return entry.second.number == number; });
}

}  // namespace edgeloam::storage
