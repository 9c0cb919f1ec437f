#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "storage/catalog/catalog.h"
#include "storage/format/store_layout.h"
#include "storage/graph/graph.h"

namespace edgeloam::storage {

/// Chooses the folders of the partitions that a compaction writes for one edge type and direction.
/// Safe from many threads.
class Placement {
 public:
  /// The graph and the manifest must outlive this.
  Placement(const Graph& graph, const records::Manifest& manifest, AdjacencyKey key);

  /// The size that partitions should have: less than the store's while that leaves a drive out.
  std::uint64_t usual_bytes() const { return usual_bytes_; }

  /// A partition that starts where a sealed one did takes its place. Any other goes to the drive
  /// that has least, and for choice not to `previous`, the folder of the partition before it.
  SegmentFolder place(Vertex first_vertex, std::uint64_t bytes, std::optional<int> previous);

 private:
  std::uint64_t bytes_of(const Partition& partition) const;

  const records::Manifest& manifest_;
  const Adjacency& sealed_;
  EdgeColumns columns_;
  std::uint64_t usual_bytes_;
  std::size_t first_choice_;  // among equals, so that small edge types spread out

  std::mutex mutex_;
  std::vector<std::uint64_t> loads_;  // by drive
};

}  // namespace edgeloam::storage
