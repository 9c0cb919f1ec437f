// Many batches are sampled at once, since one cannot fill a GPU.
#pragma once

#include <edgeloam/gpu.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "query/gpu/sample/sharded_sampler.h"
#include "query/gpu/sample/wave_rows.h"
#include "query/sample/job/batch_seeds.h"

namespace edgeloam::query {

/// The rows and edges to aim for: enough that the waits between steps count for little.
inline constexpr std::uint64_t kWaveWork = 36 << 20;

/// A hop's edges, by batch, then edge type, then expanded row. A segment is one batch and type.
struct WaveHop {
  std::vector<int> edge_types;                ///< Those that it draws from.
  std::vector<std::uint64_t> segment_starts;  ///< And the end.
  DeviceArray<std::uint64_t> origins;         ///< By request: its segment, then its row.
  DeviceArray<std::uint32_t> requests;        ///< By edge, as are the next.
  DeviceArray<std::uint32_t> neighbor_rows;
  DeviceArray<EdgeId> ids;
};

struct Wave {
  std::size_t first_batch;
  std::vector<BatchSeeds> seeds;
  WaveRows rows;
  std::vector<WaveHop> hops;
  std::vector<std::uint64_t> edge_counts;  ///< By batch.
};

/// Throws kOutOfMemory where that many batches do not fit, or draw far more than kWaveWork, and
/// kTooLarge where one of them is past the options' max_edges.
Wave sample_wave(const SampleJob& job, ShardedSampler& sampler, std::size_t first_batch,
                 std::vector<BatchSeeds> seeds);

/// Its batches, which share one allocation. It waits for the stream.
std::vector<GpuSubgraph> assemble(const SampleJob& job, const Wave& wave);

}  // namespace edgeloam::query
