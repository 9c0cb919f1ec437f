#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "storage/format/page.h"
#include "storage/format/segment.h"

namespace edgeloam::storage {

namespace records {
class Partition;
}

/// Where a vertex's neighbors lie among its partition's edges.
struct ListExtent {
  std::uint32_t begin;
  std::uint32_t degree;
};

struct Chunk {
  std::uint64_t first_page;  ///< In the segment.
  std::uint32_t first_edge;  ///< In the partition.
  std::uint32_t edges;
};

/// The sealed lists of a range of vertices, in one direction. Safe from many threads.
class Partition {
 public:
  Partition(const Path& file, const records::Partition& record);

  Vertex first_vertex() const { return first_vertex_; }
  Vertex end_vertex() const { return end_vertex_; }
  std::uint32_t vertex_count() const { return end_vertex_ - first_vertex_; }
  std::uint32_t edge_count() const { return static_cast<std::uint32_t>(neighbors_.size()); }

  /// Requires a vertex of this partition, as does the next.
  ListExtent list(Vertex vertex) const {
    const std::uint32_t begin = offsets_[vertex - first_vertex_];
    return {.begin = begin, .degree = offsets_[vertex - first_vertex_ + 1] - begin};
  }
  void prefetch_list(Vertex vertex) const { __builtin_prefetch(&offsets_[vertex - first_vertex_]); }

  const CheckedArray<std::uint32_t>& offsets() const { return offsets_; }
  const CheckedArray<Vertex>& neighbors() const { return neighbors_; }

  const Segment& segment() const { return segment_; }
  std::span<const Chunk> chunks() const { return chunks_; }
  /// The index of the chunk that holds an edge position.
  std::uint32_t chunk_of(std::uint32_t position) const { return position / chunks_[0].edges; }

 private:
  Vertex first_vertex_;
  Vertex end_vertex_;
  Segment segment_;
  CheckedArray<std::uint32_t> offsets_;
  CheckedArray<Vertex> neighbors_;
  std::vector<Chunk> chunks_;
};

}  // namespace edgeloam::storage
