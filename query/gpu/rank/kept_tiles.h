// Tiles outlive the snapshot that they were made from. A vertex that is newer gets a place after
// all theirs, and an edge that has changed since is a delta, whether it is pending or sealed.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "query/gpu/rank/edge_changes.h"
#include "query/gpu/rank/tile_builder.h"
#include "query/pagerank/rank_job.h"

namespace edgeloam::query {

/// One shard's tiles, and how the graph has changed since.
class KeptTiles {
 public:
  /// It keeps their lists too, to compare later ones with, if those take at most `spare_bytes`.
  KeptTiles(GpuTiles built, const storage::Graph& graph, std::span<const VertexRange> ranges,
            std::uint64_t serial, std::uint64_t spare_bytes);

  std::uint64_t bytes() const;
  const GpuTiles& tiles() const { return tiles_; }
  /// Tiles that were built together have the same.
  std::uint64_t serial() const { return serial_; }
  const std::vector<Vertex>& type_starts() const { return type_starts_; }
  /// Each shard's places, of which the last has the new vertices too.
  std::vector<VertexRange> ranges(const storage::Graph& graph) const;

  /// Goes on to that graph's sealed edges. False where it does not know how they differ from the
  /// tiles', or where they differ by so much that new tiles would pay.
  bool follow(PartitionCache& cache, const storage::Graph& graph);
  /// That difference, or null for none.
  const EdgeChanges* sealed_changes() const { return sealed_changes_.get(); }
  /// Notes all changes up to a snapshot, which spares uploading the lists if a compaction
  /// seals just those.
  void note(const storage::Graph& graph, std::shared_ptr<const EdgeChanges> changes);

 private:
  struct SealedType {
    int source_type;
    int target_type;
    std::vector<std::weak_ptr<const storage::Partition>> partitions;
  };

  bool has_types_of(const storage::Graph& graph) const;
  bool has_sealed_edges_of(const storage::Graph& graph) const;
  void take_sealed_edges_of(const storage::Graph& graph);

  GpuTiles tiles_;
  std::uint64_t serial_;
  std::vector<Vertex> type_starts_;
  std::vector<VertexRange> ranges_;
  std::uint64_t most_changes_;
  std::uint64_t list_bytes_ = 0;
  std::vector<SealedType> sealed_;
  std::shared_ptr<const EdgeChanges> sealed_changes_;

  std::shared_ptr<const EdgeChanges> noted_;
  std::uint64_t noted_digest_ = 0;
  std::uint64_t noted_edges_ = 0;
};

/// By shard. Empty unless each has tiles that serve, or room to build them.
std::vector<std::shared_ptr<KeptTiles>> tiles_for(Shards shards, const storage::Graph& graph,
                                                  const RankJob& job);

}  // namespace edgeloam::query
