#include "query/shard/shard_rows.h"

namespace edgeloam::query {

ShardRows::ShardRows(const Owners& owners, int column, std::span<const Index> rows,
                     const Sources& sources)
    : own_rank_(owners.shard().index),
      stored_bytes_(owners.graph.table(column).row_bytes()),
      addresses_(rows.size()),
      positions_(owners.shard().count),
      replies_(positions_.size()) {
  const storage::Table& table = owners.graph.table(column);
  const storage::Shard shard = table.shard();
  if (!shard.is_whole() && sources.hot != nullptr)
    copies_ = sources.hot->rows(owners, column, sources.direction);
  std::vector<ScratchVector<Index>> places(positions_.size());
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    const std::uint64_t place = shard.place_of(rows[i]);
    const std::uint32_t owner = shard.is_whole() ? own_rank_ : shard.owner_of(rows[i]);
    const std::byte* address = owner == own_rank_
                                   ? (sources.own_are_mapped ? table.row(place) : nullptr)
                               : copies_ ? copies_->find(owner, place)
                                         : nullptr;
    addresses_[i] = address;
    if (address != nullptr) continue;
    places[owner].push_back(static_cast<Index>(place));
    positions_[owner].push_back(i);
  }
  for (std::uint32_t rank = 0; rank < places.size(); ++rank) {
    if (places[rank].empty()) continue;
    replies_[rank] = owners.ask(rank, owners.request(Ask::kRows).put(column).put_all(places[rank]));
    asked_ += places[rank].size();
  }
  if (sources.hot == nullptr) return;
  sources.hot->missed_rows(column, sources.direction,
                           (asked_ - places[own_rank_].size()) * stored_bytes_);
}

void ShardRows::copy_to(const RowCopier& copier, std::span<std::byte> into) {
  copier.copy_each(
      addresses_.size(), into, [from = addresses_.data()](std::size_t i) { return from[i]; },
      [](std::size_t i) { return i; });
  for (std::size_t turn = 0; turn < replies_.size(); ++turn) {
    const std::size_t rank = (own_rank_ + turn) % replies_.size();
    if (positions_[rank].empty()) continue;
    const Message answer = replies_[rank].wait();
    copier.copy_each(
        positions_[rank].size(), into,
        [from = Unpacker(answer).all<std::byte>().data(), bytes = stored_bytes_](std::size_t i) {
          return from + i * bytes;
        },
        [to = positions_[rank].data()](std::size_t i) { return std::size_t{to[i]}; });
  }
}

}  // namespace edgeloam::query
