#pragma once

#include <cstdint>

#include "query/gpu/cuda_support.h"
#include "query/gpu/tile_builder.h"
#include "query/gpu/tile_layout.h"
#include "query/pagerank/rank_rule.h"

namespace edgeloam::query {

/// A graph in GPU memory, with its SweepSchedule.
struct DeviceGraph {
  std::uint32_t indices;
  std::size_t places;  ///< The source order may cover a later snapshot's vertices too.
  const EdgeDelta* deltas;
  std::size_t delta_count;
  const std::uint32_t* out_degrees;
  const std::uint32_t* source_places;
  const TileView* tiles;
  const std::uint32_t* first_share;
  const TileShare* shares;
  const std::uint32_t* steps;
  std::uint32_t sweep_blocks;
  std::uint32_t max_slots;
  std::uint32_t multiprocessors;
};

template <class Word>
struct RankState {
  RankRule rule;
  Word* ranks;
  Word* shares;         ///< In the source order, with room for a whole last window.
  std::uint64_t* sums;  ///< Zero between iterations.
};

/// Lets the kernels use all of a block's shared memory on the current device.
void configure_rank_kernels(std::uint32_t shared_bytes_per_block);

/// Sets the initial ranks, and adds their totals to `totals`.
template <class Word>
void launch_first_ranks(const DeviceGraph& graph, const RankState<Word>& state, RankTotals* totals,
                        const CudaStream& stream);

/// Reads totals[0] and adds to totals[1]. It does nothing if totals[0].change < stop_below, and so
/// leaves a change of 0 that stops those after it: the host can queue many without looking.
template <class Word>
void launch_iteration(const DeviceGraph& graph, const RankState<Word>& state, RankTotals* totals,
                      std::uint64_t stop_below, const CudaStream& stream);

}  // namespace edgeloam::query
