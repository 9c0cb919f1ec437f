#pragma once

#include <memory>
#include <span>

#include "query/gather/row_choice.h"
#include "query/gpu/cache/partition_cache.h"

namespace edgeloam::query {

/// The most used rows of a column that is too large for the host's memory too. The host gathers
/// only the others, so its own hot rows come to be the next most used. They never change, since the
/// host works many batches ahead on what it knows of them.
class KeptRows {
 public:
  /// Reads the column through once. `share` is the part of the wanted rows that it is expected to
  /// serve.
  KeptRows(PartitionCache& cache, const storage::Table& table, RowChoice choice, double share,
           const MemoryPool& host_memory);

  const RowChoice& choice() const { return choice_; }
  double expected_share() const { return share_; }
  std::uint64_t bytes() const { return values_.bytes(); }

  /// `from_host` has the stored rows of those that it does not serve, in their order.
  void deliver(const storage::Table& table, std::span<const Index> rows,
               std::span<const std::byte> from_host, std::byte* into) const;

 private:
  RowChoice choice_;
  double share_;
  Charge charge_;
  DeviceArray<std::byte> values_;
};

}  // namespace edgeloam::query
