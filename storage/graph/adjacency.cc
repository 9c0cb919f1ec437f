#include "storage/graph/adjacency.h"

#include <utility>

namespace edgeloam::storage {

Adjacency::Adjacency(Partitions partitions) : partitions_(std::move(partitions)) {
  std::vector<Vertex> ends;
  for (const auto& partition : partitions_) ends.push_back(partition->end_vertex());
  ranges_ = RangeIndex(std::move(ends));
}

std::uint64_t Adjacency::edge_count() const {
  std::uint64_t edges = 0;
  for (const auto& partition : partitions_) edges += partition->edge_count();
  return edges;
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
  std::uint64_t bytes = 0;
  for (const auto& partition : partitions_) {
    partition->edges().for_each(
        names, [&](unsigned /*number*/, const CheckedBytes& array) { bytes += array.bytes(); });
  }
  return bytes;
}

void Adjacency::release_pages(Vertex first, Vertex last) const {
  if (first >= vertex_count()) return;
  for (std::size_t i = partition_index(first);
       i < partitions_.size() && partitions_[i]->first_vertex() <= last; ++i)
    partitions_[i]->release_pages();
}

}  // namespace edgeloam::storage
