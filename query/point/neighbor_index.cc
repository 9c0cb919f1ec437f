#include "query/point/neighbor_index.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

namespace edgeloam::query {

void sort_quickly(std::span<storage::Vertex> values) {
  constexpr std::size_t kFew = 256;  // a Sorter starts with a system call
  if (values.size() <= kFew) {
    std::ranges::sort(values);
  } else if (!std::ranges::is_sorted(values)) {
    hwy::Sorter()(values.data(), values.size(), hwy::SortAscending());
  }
}

NeighborIndex::Entries NeighborIndex::of(const storage::Adjacency& lists, storage::Vertex vertex,
                                         MemoryPool& memory) {
  const auto& partition = lists.partitions()[lists.partition_index(vertex)];
  const std::pair key(partition.get(), vertex);
  const auto [begin, degree] = partition->list(vertex);
  const std::uint64_t most = memory.limit() / 16;
  const std::uint64_t bytes = degree * sizeof(std::uint64_t);
  {
    const std::scoped_lock lock(mutex_);
    const auto found = kept_.find(key);
    if (found != kept_.end() && !found->second.partition.expired()) return found->second.entries;
    if (bytes > most) return nullptr;
    if (bytes_ + bytes > most) {
      // It starts afresh only once reading has cost several times what sorting again would.
      refused_bytes_ += bytes;
      if (refused_bytes_ < 256 * most) return nullptr;
      kept_.clear();
      bytes_ = refused_bytes_ = 0;
    }
    bytes_ += bytes;
  }
  memory.touch({shared_from_this(), most}, bytes);
  auto entries = std::make_shared<std::vector<std::uint64_t>>();
  entries->reserve(degree);
  for (const std::uint64_t neighbor : partition->neighbors().slice(begin, degree))
    entries->push_back(neighbor << 32 | entries->size());
  hwy::Sorter()(entries->data(), degree, hwy::SortAscending());

  const std::scoped_lock lock(mutex_);
  return (kept_[key] = {.partition = partition, .entries = std::move(entries)}).entries;
}

void NeighborIndex::release(unsigned /*part*/) {
  const std::scoped_lock lock(mutex_);
  kept_.clear();
  bytes_ = 0;
}

}  // namespace edgeloam::query
