#include "storage/format/partition_writer.h"

#include <algorithm>

#include "storage/base/fail.h"

namespace edgeloam::storage {

PartitionWriter::PartitionWriter(const Path& store, std::int64_t segment_id, Vertex first_vertex)
    : segment_(store, segment_id), first_vertex_(first_vertex) {}

void PartitionWriter::append(std::span<const Vertex> neighbors) {
  edges_ += neighbors.size();
  if (edges_ > kMaxPartitionEdges) {
    fail(ErrorCode::kUnsupported, "the vertices from index {} to {} have more than {} edges",
         first_vertex_, first_vertex_ + offsets_.size() - 1, kMaxPartitionEdges);
  }
  segment_.append(neighbors);
}

records::Partition PartitionWriter::seal(std::uint64_t chunk_bytes) {
  records::Partition record;
  record.first_vertex = first_vertex_;
  record.vertices = std::ssize(offsets_) - 1;

  const records::Extent edges = segment_.finish_extent();
  const auto step = static_cast<std::int64_t>(chunk_bytes);
  for (std::int64_t at = 0; at < edges.bytes; at += step) {
    records::Chunk& chunk = record.chunks.emplace_back();
    chunk.extent.offset = edges.offset + at;
    chunk.extent.bytes = std::min(step, edges.bytes - at);
    chunk.edges = chunk.extent.bytes / std::int64_t{sizeof(Vertex)};
    chunk.encoding = records::Encoding::RAW;
  }
  segment_.append(std::span(offsets_));
  record.offsets = segment_.finish_extent();
  record.segment = segment_.seal();
  return record;
}

}  // namespace edgeloam::storage
