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

/// Of each edge type in a Subgraph: a hop, or where edges are added, a level of expanded rows.
inline std::size_t edge_levels(const SampleRule& rule) {
  return rule.hops + (rule.options.subgraph == SubgraphKind::kDirected ? 0 : 1);
}

/// Some edges, in segments. A group is the edges of one batch, type and level, and is numbered in
/// that order. Its edges are those of its segments, hop after hop.
struct WaveHop {
  struct View {
    /// Its segment, then its expanded row.
    constexpr std::uint64_t origin_of(std::size_t edge) const {
      return origins[requests != nullptr ? requests[edge] : edge];
    }

    const std::uint64_t* origins;
    const std::uint32_t* requests;
    const std::uint32_t* neighbor_rows;
    const EdgeId* ids;
  };

  View view() const {
    return {.origins = origins.data(),
            .requests = requests.data(),
            .neighbor_rows = neighbor_rows.data(),
            .ids = ids.data()};
  }

  std::vector<std::uint32_t> groups;          ///< By segment.
  std::vector<std::uint64_t> segment_starts;  ///< And the end.
  DeviceArray<std::uint64_t> origins;         ///< By request, or with no requests by edge.
  DeviceArray<std::uint32_t> requests;        ///< By edge, as are the next.
  DeviceArray<std::uint32_t> neighbor_rows;
  DeviceArray<EdgeId> ids;
};

struct Wave {
  std::size_t first_batch;
  std::vector<BatchSeeds> seeds;
  WaveRows rows;
  DeviceArray<TimeWindow> seed_windows;
  std::vector<WaveHop> hops;
  std::vector<std::uint64_t> edge_counts;  ///< By batch.
};

/// Adds to a batch's count. Throws kTooLarge past the options' max_edges.
void count_edges(const SampleJob& job, Wave& wave, std::size_t batch, std::uint64_t edges);

/// Takes all hops at once. False, with nothing done, unless the wave is one small and plain batch.
bool sample_lone_batch(const SampleJob& job, ShardedSampler& sampler, Wave& wave);

/// Each replaces the hops by the edges of that kind of subgraph.
void induce_edges(const SampleJob& job, ShardedSampler& sampler, Wave& wave);
void add_reverses(const SampleJob& job, Wave& wave);

/// Throws kOutOfMemory where that many batches do not fit, or draw far more than kWaveWork, and
/// kTooLarge where one of them is past the options' max_edges.
Wave sample_wave(const SampleJob& job, ShardedSampler& sampler, std::size_t first_batch,
                 std::vector<BatchSeeds> seeds);

/// Its batches, which share one allocation. It waits for the stream.
std::vector<GpuSubgraph> assemble(const SampleJob& job, Wave wave);

}  // namespace edgeloam::query
