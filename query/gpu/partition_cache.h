#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "query/gpu/cuda_support.h"
#include "query/gpu/rank_kernels.h"
#include "query/gpu/tile_builder.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

struct GpuLimits {
  std::uint32_t multiprocessors;
  std::uint32_t shared_bytes_per_block;
};

/// Keeps a store's partitions in GPU memory between calls, laid out for PageRank. They are keyed by
/// segment, which tells both the partition and its generation, so a snapshot uploads only those
/// that the one before it did not have.
class PartitionCache {
 public:
  /// The stream must outlive the cache.
  PartitionCache(GpuLimits limits, const CudaStream& stream) : limits_(limits), stream_(stream) {}

  /// Valid until the next call. Drops the partitions that the graph does not have.
  const DeviceGraph& load(const std::shared_ptr<const storage::Graph>& graph);

  std::uint64_t bytes_uploaded() const { return bytes_uploaded_; }

 private:
  void extend_order(std::span<const std::uint32_t> degrees);
  void load_partitions(const storage::Adjacency& in_edges);
  void schedule(const storage::Adjacency& in_edges);

  GpuLimits limits_;
  const CudaStream& stream_;
  std::uint64_t bytes_uploaded_ = 0;

  // Any order of the sources is right, so it outlives commits.
  std::vector<std::uint32_t> host_places_;
  std::size_t ordered_vertices_ = 0;
  DeviceArray<std::uint32_t> source_places_;
  std::map<std::int64_t, TiledPartition> partitions_;

  std::weak_ptr<const storage::Graph> loaded_;  // what the rest describes
  DeviceArray<std::uint32_t> out_degrees_;
  DeviceArray<EdgeDelta> deltas_;
  DeviceArray<TileView> tiles_;
  DeviceArray<std::uint32_t> first_share_;
  DeviceArray<TileShare> shares_;
  DeviceArray<std::uint32_t> steps_;
  DeviceGraph view_{};
};

}  // namespace edgeloam::query
