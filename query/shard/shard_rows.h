#pragma once

#include "query/gather/row_copier.h"
#include "query/shard/hot_copies.h"

namespace edgeloam::query {

/// Rows of one column, from this rank's shard, its hot copies and the other ranks. What it is given
/// must outlive it.
class ShardRows {
 public:
  struct Sources {
    HotCopies* hot;  ///< Null for none.
    Direction direction;
    bool own_are_mapped;  ///< Else it asks itself for them, as it does the others.
  };

  /// Sends the requests. Requires fewer than 2^32 rows, all of which the column has.
  ShardRows(const Owners& owners, int column, std::span<const Index> rows, const Sources& sources);

  void hold(const Wake& wake);
  /// Waits for the others only once it has copied what is here.
  void copy_to(const RowCopier& copier, std::span<std::byte> into);
  /// How many came by request.
  std::uint64_t asked() const { return asked_; }

 private:
  std::uint32_t own_rank_;
  std::size_t stored_bytes_;
  std::shared_ptr<const HotRowCopies> copies_;
  ScratchVector<const std::byte*> addresses_;            // null for those that are asked for
  std::vector<ScratchVector<std::uint32_t>> positions_;  // by owner
  std::vector<Peers::Reply> replies_;
  std::uint64_t asked_ = 0;
};

}  // namespace edgeloam::query
