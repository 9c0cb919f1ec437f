#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "query/gpu/cache/hot_rows.h"
#include "query/gpu/cache/partition_cache.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

/// The rows that were set since a column was sealed.
struct ChangedRows {
  std::uint64_t bytes() const { return rows.bytes() + values.bytes(); }

  DeviceArray<std::uint64_t> rows;  ///< Rising.
  DeviceArray<std::byte> values;    ///< Theirs, then the blank row.
};

/// Pins a column of a snapshot for gathering: all of it on the GPU where it fits, and else in
/// pinned host memory, with its hot rows on the GPU. The cache and the graph must outlive it.
class GpuTable {
 public:
  /// Empty where it fits neither.
  static std::optional<GpuTable> if_it_fits(PartitionCache& cache, const storage::Graph& graph,
                                            int column);

  /// Waits for the stream. Throws kNotFound for a row that the column lacks.
  void gather(GpuSpan<const Index> rows, std::byte* into) const;

 private:
  GpuTable(PartitionCache& cache, const storage::Graph& graph, int column);

  PartitionCache* cache_;
  const Column* column_;
  std::uint64_t row_count_;
  std::vector<PlacedArray> pins_;
  DeviceArray<const std::byte*> pieces_;
  SealedRows sealed_{};
  std::shared_ptr<const ChangedRows> changed_;
  bool on_host_ = false;
  std::shared_ptr<HotRows> hot_;  // null where there is no need or no room
};

}  // namespace edgeloam::query
