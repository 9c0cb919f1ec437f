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
  for (std::uint32_t rank = 0; rank < places.size(); ++rank) {
    places[rank].reserve(rows.size() / shard.count * 9 / 8);
    positions_[rank].reserve(places[rank].capacity());
  }
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    const std::uint32_t owner = shard.is_whole() ? own_rank_ : shard.owner_of(rows[i]);
    places[owner].push_back(static_cast<Index>(shard.place_of(rows[i])));
    positions_[owner].push_back(i);
  }
  // Owner by owner, so that no branch depends on the row. It keeps those that are not here.
  const auto look_up = [&](std::uint32_t rank, auto address_of) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < places[rank].size(); ++i) {
      const Index place = places[rank][kept] = places[rank][i];
      const std::uint32_t position = positions_[rank][kept] = positions_[rank][i];
      kept += (addresses_[position] = address_of(place)) == nullptr ? 1 : 0;
    }
    places[rank].resize(kept);
    positions_[rank].resize(kept);
  };
  for (std::uint32_t rank = 0; rank < places.size(); ++rank) {
    if (rank == own_rank_) {
      look_up(rank,
              [&](Index place) { return sources.own_are_mapped ? table.row(place) : nullptr; });
    } else {
      look_up(rank, [&](Index place) { return copies_ ? copies_->find(rank, place) : nullptr; });
    }
    if (places[rank].empty()) continue;
    replies_[rank] = owners.ask(rank, owners.request(Ask::kRows).put(column).put_all(places[rank]));
    asked_ += places[rank].size();
  }
  if (sources.hot == nullptr) return;
  sources.hot->missed_rows(column, sources.direction,
                           (asked_ - places[own_rank_].size()) * stored_bytes_);
}

void ShardRows::hold(const Wake& wake) {
  for (std::size_t rank = 0; rank < replies_.size(); ++rank) {
    if (!positions_[rank].empty()) replies_[rank].hold(wake);
  }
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
