#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "storage/graph/live_list.h"
#include "storage/runtime/memory_pool.h"

namespace edgeloam::query {

/// Sorts as std::sort does, and many values several times as fast.
void sort_quickly(std::span<storage::Vertex> values);

/// Lets a long list that is in the order of time be searched by neighbor. It indexes sealed lists,
/// each when it is first asked for, so commits do not outdate it. Safe from many threads.
class NeighborIndex : public std::enable_shared_from_this<NeighborIndex> {
 public:
  /// Rising. Each has a neighbor in its upper half, and its position in the lower.
  using Entries = std::shared_ptr<const std::vector<std::uint64_t>>;

  /// Null where it has no room, and the list must be read through. Requires sealed edges.
  Entries of(const storage::Adjacency& lists, storage::Vertex vertex, MemoryPool& memory);
  void release(unsigned part);

 private:
  struct Kept {
    std::weak_ptr<const storage::Partition> partition;  // which a later one's address may equal
    Entries entries;
  };

  std::mutex mutex_;
  std::map<std::pair<const storage::Partition*, storage::Vertex>, Kept> kept_;
  std::uint64_t bytes_ = 0;
  std::uint64_t refused_bytes_ = 0;  // since it was last emptied
};

}  // namespace edgeloam::query
