#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <memory>
#include <vector>

#include <atomic>
#include "storage/base/range_index.h"
#include "storage/graph/partition.h"
#include "storage/runtime/memory_pool.h"

namespace edgeloam::storage {

constexpr Direction opposite(Direction direction) {
  return direction == Direction::kOut ? Direction::kIn : Direction::kOut;
}

/// The sealed lists of one edge type in one direction: partitions that cover a range from 0.
/// Vertices that were added later may lie beyond it.
class Adjacency : public std::enable_shared_from_this<Adjacency> {
 public:
  using Partitions = std::vector<std::shared_ptr<const Partition>>;

  Adjacency() = default;
  /// Requires partitions in order, with no gap.
  explicit Adjacency(Partitions partitions);

  const Partitions& partitions() const { return partitions_; }
  Vertex vertex_count() const { return ranges_.end(); }
  std::uint64_t edge_count() const;
  /// No list has more edges. Only the first call reads offsets, and few of them.
  std::uint32_t degree_bound() const;
  /// How much of the edge chunks has been read so far.
  std::uint64_t edge_bytes_checked() const;
  /// The size of the offsets, and of the EdgeArrays that are named.
  std::uint64_t offset_bytes() const;
  std::uint64_t array_bytes(unsigned names) const;
  /// The same, mapped, for a memory pool to count and to release(). They are added to `caches`.
  std::vector<Cache> pages(unsigned names, std::vector<Cache> caches = {}) const;
  void release(unsigned names) const;
  /// Tells the pool of reading those arrays of one list, where it has no room for all.
  void touch(Vertex vertex, unsigned names, MemoryPool& memory) const;
  /// Takes the partitions of these vertices, `last` included, out of resident memory.
  void release_pages(Vertex first, Vertex last) const;

  /// Requires vertex < vertex_count().
  std::uint32_t partition_index(Vertex vertex) const { return ranges_.range_of(vertex); }
  const Partition& partition_of(Vertex vertex) const {
    return *partitions_[partition_index(vertex)];
  }

 private:
  Partitions partitions_;
  RangeIndex ranges_;
  std::array<std::uint64_t, 5> array_bytes_{};
  mutable std::atomic<std::uint32_t> degree_bound_ = 0;
};

}  // namespace edgeloam::storage
