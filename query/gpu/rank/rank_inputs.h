#pragma once

#include <cstdint>

#include "query/gpu/cache/partition_cache.h"
#include "query/gpu/rank/kept_tiles.h"
#include "query/pagerank/rank_job.h"

namespace edgeloam::query {

/// By index, over all edge types, from the partitions' offsets.
DeviceArray<std::uint32_t> device_degrees(PartitionCache& cache, const storage::Graph& graph,
                                          Direction direction);

/// Null `places` stand for the order of the indices.
constexpr std::uint32_t place_of(const std::uint32_t* places, std::size_t vertex) {
  return places != nullptr ? places[vertex] : static_cast<std::uint32_t>(vertex);
}

/// What PageRank needs of a snapshot besides its sealed edges or its tiles, by place.
struct RankInputs {
  std::uint64_t bytes() const {
    return places.bytes() + out_degrees.bytes() + out_weights.bytes() + deltas.bytes() +
           changes->deltas.bytes() + changes->weights.bytes();
  }

  std::shared_ptr<const EdgeChanges> changes;  ///< The deltas by index, with their weights.
  DeviceArray<std::uint32_t> places;  ///< By index. Empty where the tiles' own serve, or none.
  DeviceArray<std::uint32_t> out_degrees;
  DeviceArray<double> out_weights;  ///< Empty unless the job is weighted.
  DeviceArray<EdgeDelta> deltas;
};

inline const std::uint32_t* places_of(const RankInputs& inputs, const KeptTiles* tiles) {
  return tiles != nullptr && inputs.places.size() == 0 ? tiles->tiles().places.data()
                                                       : inputs.places.data();
}

/// It uploads only the pending edits, where the offsets are cached. The tiles may be null.
RankInputs make_rank_inputs(PartitionCache& cache, const storage::Graph& graph, const RankJob& job,
                            const Runtime& runtime, const KeptTiles* tiles);

}  // namespace edgeloam::query
