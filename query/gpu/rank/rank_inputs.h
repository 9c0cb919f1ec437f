#pragma once

#include <cstdint>

#include "query/gpu/cache/partition_cache.h"
#include "query/pagerank/rank_job.h"

namespace edgeloam::query {

/// By index, over all edge types, from the partitions' offsets.
DeviceArray<std::uint32_t> device_degrees(PartitionCache& cache, const storage::Graph& graph,
                                          Direction direction);

/// Null `places` stand for the order of the indices.
constexpr std::uint32_t place_of(const std::uint32_t* places, std::size_t vertex) {
  return places != nullptr ? places[vertex] : static_cast<std::uint32_t>(vertex);
}

/// What PageRank needs of a snapshot besides its sealed edges, by place.
struct RankInputs {
  std::uint64_t bytes() const {
    return out_degrees.bytes() + deltas.bytes() + delta_weights.bytes();
  }

  DeviceArray<std::uint32_t> out_degrees;
  DeviceArray<EdgeDelta> deltas;
  DeviceArray<float> delta_weights;
};

/// It uploads only the pending edits, where the offsets are cached.
RankInputs make_rank_inputs(PartitionCache& cache, const storage::Graph& graph,
                            const std::uint32_t* places);

}  // namespace edgeloam::query
