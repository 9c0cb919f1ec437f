#include "storage/compaction/placement.h"

#include <algorithm>

#include "storage/base/arithmetic.h"

namespace edgeloam::storage {

Placement::Placement(const Graph& graph, const records::Manifest& manifest, AdjacencyKey key)
    : manifest_(manifest),
      sealed_(graph.edges(key.edge_type).adjacency(key.direction).sealed),
      columns_(graph.edges(key.edge_type).columns),
      usual_bytes_(manifest.partition_bytes),
      first_choice_(2 * key.edge_type + (key.direction == Direction::kIn ? 1 : 0)),
      loads_(graph.drive_count()) {
  if (loads_.empty()) return;
  for (const auto& partition : sealed_.partitions())
    loads_[partition->drive()] += bytes_of(*partition);
  const EdgeSet& edges = graph.edges(key.edge_type);
  const std::uint64_t total = columns_.partition_bytes(
      graph.vertices(edges.own_type(key.direction)).index_count, edges.edge_count);
  usual_bytes_ =
      std::clamp<std::uint64_t>(divide_up(total, loads_.size()), kPageBytes, usual_bytes_);
}

std::uint64_t Placement::bytes_of(const Partition& partition) const {
  return columns_.partition_bytes(partition.vertex_count(), partition.edge_count());
}

SegmentFolder Placement::place(Vertex first_vertex, std::uint64_t bytes,
                               std::optional<int> previous) {
  if (loads_.empty()) return {};
  const std::scoped_lock lock(mutex_);
  std::size_t chosen = first_choice_ % loads_.size();
  if (first_vertex < sealed_.vertex_count() &&
      sealed_.partition_of(first_vertex).first_vertex() == first_vertex) {
    const Partition& replaced = sealed_.partition_of(first_vertex);
    chosen = replaced.drive();
    loads_[chosen] -= std::min(loads_[chosen], bytes_of(replaced));
  } else {
    const auto cost = [&](std::size_t drive) {
      return loads_[drive] + (previous == drive_folder(manifest_, drive).index ? bytes / 2 : 0);
    };
    for (std::size_t drive = 0; drive < loads_.size(); ++drive) {
      if (cost(drive) < cost(chosen)) chosen = drive;
    }
  }
  loads_[chosen] += bytes;
  return drive_folder(manifest_, chosen);
}

}  // namespace edgeloam::storage
