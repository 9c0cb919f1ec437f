#include "storage/graph/adjacency.h"

#include <algorithm>
#include <utility>

namespace edgeloam::storage {

Adjacency::Adjacency(Partitions partitions) : partitions_(std::move(partitions)) {
  std::vector<Vertex> ends;
  for (const auto& partition : partitions_) {
    ends.push_back(partition->end_vertex());
    partition->edges().for_each(EdgeArrays::kAll, [&](unsigned number, const CheckedBytes& array) {
      array_bytes_.at(number) += array.bytes();
    });
  }
  ranges_ = RangeIndex(std::move(ends));
}

std::uint64_t Adjacency::edge_count() const { return array_bytes_[0] / sizeof(Vertex); }

// Halves each range of vertices that could still hold a longer list.
std::uint32_t Adjacency::degree_bound() const {
  constexpr std::uint32_t kLeast = 1 << 14;
  std::uint32_t bound = degree_bound_;
  if (bound != 0) return bound;
  bound = std::min<std::uint64_t>(kLeast, edge_count());
  for (const auto& partition : partitions_) {
    for (std::vector ranges{std::pair(0U, partition->vertex_count())}; !ranges.empty();) {
      const auto [first, end] = ranges.back();
      ranges.pop_back();
      const std::uint32_t edges = partition->offsets()[end] - partition->offsets()[first];
      if (edges <= bound) continue;
      const std::uint32_t middle = first + (end - first) / 2;
      middle == first ? (void)(bound = edges)
                      : (void)ranges.insert(ranges.end(), {{first, middle}, {middle, end}});
    }
  }
  return degree_bound_ = bound;
}

std::uint64_t Adjacency::edge_bytes_checked() const {
  std::uint64_t bytes = 0;
  for (const auto& partition : partitions_) bytes += partition->neighbors().bytes_checked();
  return bytes;
}

std::uint64_t Adjacency::offset_bytes() const {
  return std::uint64_t{vertex_count()} * sizeof(std::uint32_t) + partitions_.size() * kPageBytes;
}

std::uint64_t Adjacency::array_bytes(unsigned names) const {
  std::uint64_t bytes = (names & EdgeArrays::kOffsets) != 0 ? offset_bytes() : 0;
  for (unsigned i = 0; i < array_bytes_.size(); ++i) bytes += (names >> i & 1) * array_bytes_[i];
  return bytes;
}

std::vector<Cache> Adjacency::pages(unsigned names, std::vector<Cache> caches) const {
  for (unsigned name = 1; name <= names; name *= 2) {
    if (const std::uint64_t bytes = array_bytes(names & name))
      caches.emplace_back(shared_from_this(), bytes, name);
  }
  return caches;
}

void Adjacency::release(unsigned names) const {
  for (const auto& partition : partitions_) partition->release(names);
}

void Adjacency::touch(Vertex vertex, unsigned names, MemoryPool& memory) const {
  if (vertex >= vertex_count()) return;
  const auto& partition = partitions_[partition_index(vertex)];
  std::uint64_t most = partition->offsets().bytes();
  std::uint64_t bytes = std::min(most, kMappedPageBytes);
  partition->edges().for_each(names, [&](unsigned /*number*/, const CheckedBytes& array) {
    most += array.bytes();
    bytes +=
        kMappedPageBytes + array.bytes() / partition->edge_count() * partition->list(vertex).degree;
  });
  memory.touch({partition, most, names | EdgeArrays::kOffsets}, std::min(bytes, most));
}

void Adjacency::release_pages(Vertex first, Vertex last) const {
  if (first >= vertex_count()) return;
  for (std::size_t i = partition_index(first);
       i < partitions_.size() && partitions_[i]->first_vertex() <= last; ++i)
    partitions_[i]->release();
}

}  // namespace edgeloam::storage
