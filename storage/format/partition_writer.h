#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "storage/format/edge_data.h"
#include "storage/format/page.h"
#include "storage/format/records_types.h"
#include "storage/format/segment_writer.h"

namespace edgeloam::storage {

/// Streams lists into a partition's segment. It holds the offsets and the edges' columns until the
/// end, but not the neighbors.
class PartitionWriter {
 public:
  PartitionWriter(const Path& store, std::int64_t segment_id, Vertex first_vertex,
                  EdgeColumns columns, const SegmentFolder& folder = {});

  /// Each adds to the list of the current vertex. The first requires a type with no columns.
  void append(std::span<const Vertex> neighbors);
  void append(Vertex neighbor, const EdgeData& data);
  /// Moves on to the next vertex.
  void end_list();

  records::Partition seal(std::uint64_t chunk_bytes);

 private:
  SegmentWriter segment_;
  Vertex first_vertex_;
  EdgeColumns columns_;
  std::uint64_t edges_ = 0;
  std::vector<std::uint32_t> offsets_{0};
  std::vector<float> weights_;
  std::vector<std::uint64_t> weight_sums_;
  std::vector<std::uint8_t> weight_scales_;
  std::vector<Time> times_;
  std::vector<std::uint32_t> id_words_;
};

}  // namespace edgeloam::storage
