#include "storage/format/partition_writer.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "storage/base/fail.h"

namespace edgeloam::storage {

PartitionWriter::PartitionWriter(const Location& store, std::int64_t segment_id,
                                 Vertex first_vertex, EdgeColumns columns,
                                 const SegmentFolder& folder)
    : folder_(store / folder.path),
      segment_(store, segment_id, folder),
      first_vertex_(first_vertex),
      columns_(columns) {
  offsets_.add(0);
}

void PartitionWriter::append(std::span<const Vertex> neighbors) {
  edges_ += neighbors.size();
  if (edges_ > kMaxPartitionEdges) {
    fail(ErrorCode::kUnsupported, "the vertices from index {} to {} have more than {} edges",
         first_vertex_, first_vertex_ + offsets_.size() - 1, kMaxPartitionEdges);
  }
  segment_.append(neighbors);
}

void PartitionWriter::append(Vertex neighbor, const EdgeData& data) {
  append({&neighbor, 1});
  if (columns_.weights) {
    weights_.add(data.weight);
    list_scale_ = std::max(list_scale_, weight_scale(data.weight));
  }
  if (columns_.times) times_.add(data.time);
  for (unsigned bit = 0; bit < 8 * columns_.id_bytes; bit += 32)
    id_words_.add(static_cast<std::uint32_t>(data.id >> bit));
}

void PartitionWriter::end_list() {
  if (columns_.weights) weight_scales_.add(std::exchange(list_scale_, 0));
  offsets_.add(static_cast<std::uint32_t>(edges_));
}

records::Extent PartitionWriter::write_weight_sums() {
  ScratchReader<std::uint32_t> ends = offsets_.reader();
  ScratchReader<float> weights = weights_.reader();
  std::vector<std::uint64_t> sums;
  std::uint32_t edge = ends.next();
  for (ScratchReader<std::uint8_t> scales = weight_scales_.reader(); !scales.ended();) {
    const std::uint8_t scale = scales.next();
    std::uint64_t sum = 0;
    for (const std::uint32_t end = ends.next(); edge < end; edge += sums.size()) {
      sums.clear();
      for (const float weight : weights.take(end - edge))
        sums.push_back(sum += weight_units(weight, scale));
      segment_.append(std::span(sums));
    }
  }
  return segment_.finish_extent();
}

records::Partition PartitionWriter::seal(std::uint64_t chunk_bytes) {
  records::Partition record;
  record.first_vertex = first_vertex_;
  record.vertices = static_cast<std::int64_t>(offsets_.size()) - 1;

  const records::Extent edges = segment_.finish_extent();
  const auto step = static_cast<std::int64_t>(chunk_bytes);
  for (std::int64_t at = 0; at < edges.bytes; at += step) {
    records::Chunk& chunk = record.chunks.emplace_back();
    chunk.extent.offset = edges.offset + at;
    chunk.extent.bytes = std::min(step, edges.bytes - at);
    chunk.edges = chunk.extent.bytes / std::int64_t{sizeof(Vertex)};
    chunk.encoding = records::Encoding::RAW;
  }
  const auto write = [&](const auto& values) {
    for (auto reader = values.reader(); !reader.ended();) segment_.append(reader.take());
    return segment_.finish_extent();
  };
  record.offsets = write(offsets_);
  if (columns_.weights) {
    record.__set_weights(write(weights_));
    record.__set_weight_sums(write_weight_sums());
    record.__set_weight_scales(write(weight_scales_));
  }
  if (columns_.times) record.__set_times(write(times_));
  if (columns_.id_bytes != 0) record.__set_edge_ids(write(id_words_));
  record.segment = segment_.seal();
  return record;
}

}  // namespace edgeloam::storage
