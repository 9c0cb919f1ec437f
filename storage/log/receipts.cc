#include "storage/log/receipts.h"

#include <algorithm>
#include <utility>

#include "storage/format/record_codec.h"

namespace edgeloam::storage {

Receipts::Receipts(const records::Receipts& record) {
  for (const records::Receipt& receipt : record.receipts) add(receipt);
}

void Receipts::add(const records::Receipt& receipt) {
  if (receipt.request_id.empty()) return;
  const auto [place, is_new] = places_.try_emplace(receipt.request_id, record_.receipts.size());
  if (is_new) return record_.receipts.push_back(receipt);
  if (record_.receipts[place->second].changed_nothing) record_.receipts[place->second] = receipt;
}

void Receipts::add(const LogEntry& entry) {
  if (entry.request.id.empty()) return;
  records::Receipt receipt;
  receipt.commit = static_cast<std::int64_t>(entry.number);
  receipt.digest = static_cast<std::int64_t>(entry.request.digest);
  receipt.request_id = entry.request.id;
  receipt.changed_nothing = !entry.commit;
  receipt.edge_ids = pack_array<std::int64_t>(entry.request.edge_ids);
  add(receipt);
}

const records::Receipt* Receipts::find(const std::string& request_id) const {
  const auto place = places_.find(request_id);
  return place != places_.end() ? &record_.receipts[place->second] : nullptr;
}

void Receipts::trim(std::uint64_t last_commit) {
  constexpr std::int64_t kKept = 100'000;
  const auto last = static_cast<std::int64_t>(last_commit);
  constexpr std::size_t kEdgeIdBytesKept = 16 << 20;
  std::vector<records::Receipt> all = std::exchange(*this, {}).record_.receipts;
  std::int64_t idle_left = std::ranges::count(all, true, &records::Receipt::changed_nothing);
  std::size_t bytes_left = 0;
  for (const records::Receipt& receipt : all) bytes_left += receipt.edge_ids.size();
  for (records::Receipt& receipt : all) {
    if (std::exchange(bytes_left, bytes_left - receipt.edge_ids.size()) > kEdgeIdBytesKept)
      receipt.edge_ids.clear();
    if (receipt.changed_nothing && idle_left-- > kKept) continue;
    if (receipt.commit >= last - kKept && receipt.commit <= last) add(receipt);
  }
}

}  // namespace edgeloam::storage
