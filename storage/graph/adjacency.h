#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "storage/graph/partition.h"

namespace edgeloam::storage {

/// The sealed lists of one edge type in one direction: partitions that cover a range from 0.
/// Vertices that were added later may lie beyond it.
class Adjacency {
 public:
  using Partitions = std::vector<std::shared_ptr<const Partition>>;

  Adjacency() = default;
  /// Requires partitions in order, with no gap.
  explicit Adjacency(Partitions partitions);

  const Partitions& partitions() const { return partitions_; }
  Vertex vertex_count() const { return vertex_count_; }
  std::uint64_t edge_count() const;
  /// How much of the edge chunks has been read so far.
  std::uint64_t edge_bytes_checked() const;
  /// The size of the offsets, and of the EdgeArrays that are named.
  std::uint64_t offset_bytes() const;
  std::uint64_t array_bytes(unsigned names) const;
  /// Takes the partitions of these vertices, `last` included, out of resident memory.
  void release_pages(Vertex first, Vertex last) const;

  /// Requires vertex < vertex_count().
  std::uint32_t partition_index(Vertex vertex) const {
    std::uint32_t index = first_candidate_[vertex >> shift_];
    while (vertex >= ends_[index]) ++index;
    return index;
  }
  const Partition& partition_of(Vertex vertex) const {
    return *partitions_[partition_index(vertex)];
  }

 private:
  Partitions partitions_;
  std::vector<Vertex> ends_;
  // By a vertex's high bits. A binary search would mispredict several times for each vertex.
  std::vector<std::uint32_t> first_candidate_;
  unsigned shift_ = 0;
  Vertex vertex_count_ = 0;
};

}  // namespace edgeloam::storage
