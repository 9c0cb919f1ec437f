#pragma once

#include <cstdint>
#include <span>

#include "storage/format/edge_data.h"
#include "storage/format/page.h"
#include "storage/format/records_types.h"
#include "storage/format/segment_writer.h"
#include "storage/io/scratch_file.h"

namespace edgeloam::storage {

/// Streams lists into a partition's segment. The offsets and the edges' columns wait in spools, so
/// a list of any length takes a few MiB.
class PartitionWriter {
 public:
  PartitionWriter(const Location& store, std::int64_t segment_id, Vertex first_vertex,
                  EdgeColumns columns, const SegmentFolder& folder = {});

  /// Each adds to the list of the current vertex. The first requires a type with no columns.
  void append(std::span<const Vertex> neighbors);
  void append(Vertex neighbor, const EdgeData& data);
  /// Moves on to the next vertex.
  void end_list();

  records::Partition seal(std::uint64_t chunk_bytes);

 private:
  records::Extent write_weight_sums();

  Location folder_;
  SegmentWriter segment_;
  Vertex first_vertex_;
  EdgeColumns columns_;
  std::uint64_t edges_ = 0;
  std::uint8_t list_scale_ = 0;
  Spool<std::uint32_t> offsets_{folder_};
  Spool<float> weights_{folder_};
  Spool<std::uint8_t> weight_scales_{folder_};
  Spool<Time> times_{folder_};
  Spool<std::uint32_t> id_words_{folder_};
};

}  // namespace edgeloam::storage
