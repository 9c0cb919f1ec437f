#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "storage/format/page.h"
#include "storage/format/records_types.h"
#include "storage/format/segment_writer.h"

namespace edgeloam::storage {

/// Streams lists into a partition's segment. It holds 4 bytes a vertex, and none of the edges.
class PartitionWriter {
 public:
  PartitionWriter(const Path& store, std::int64_t segment_id, Vertex first_vertex);

  /// Adds neighbors to the list of the current vertex.
  void append(std::span<const Vertex> neighbors);
  /// Moves on to the next vertex.
  void end_list() { offsets_.push_back(static_cast<std::uint32_t>(edges_)); }

  std::uint64_t edge_count() const { return edges_; }

  records::Partition seal(std::uint64_t chunk_bytes);

 private:
  SegmentWriter segment_;
  Vertex first_vertex_;
  std::uint64_t edges_ = 0;
  std::vector<std::uint32_t> offsets_{0};
};

}  // namespace edgeloam::storage
