#pragma once

#include <cstdint>

#include "query/gpu/rank/tile_builder.h"
#include "query/pagerank/rank_rule.h"

namespace edgeloam::query {

/// A run's arrays on one GPU, by place. A weighted run's shares are the bits of doubles.
template <class Word>
struct RankState {
  constexpr Word* shares_before(int iteration) const {
    return iteration % 2 == 0 ? even_shares : odd_shares;
  }

  RankRule rule;
  VertexRange own;
  Word* ranks;
  Word* even_shares;
  Word* odd_shares;
  std::uint64_t* sums;  ///< Zero between iterations.
  const std::uint32_t* out_degrees;
  const double* jumps;        ///< Null unless it is personalized.
  const double* out_weights;  ///< Null unless it is weighted.
  const EdgeDelta* deltas;
  const float* delta_weights;
  std::size_t delta_count;
};

/// What an iteration leaves for the next one, which starts as zeros.
struct RankStep {
  RankTotals totals;
  std::uint32_t parts_taken = 0;
  std::uint32_t padding = 0;
};

/// Iterations that run with no look from the host. The one at `i` reads steps[i] and adds to the
/// next. If it finds a change below `stop_below` it does nothing, which stops those after it too.
struct Burst {
  constexpr bool stops_at(int i, std::uint64_t change) const {
    return first + i > 0 && change < stop_below;
  }

  int first;
  int count;
  RankStep* steps;
  std::uint64_t stop_below;
};

/// The most that suits this many edges and vertices.
BlockShape block_shape(const GpuContext& gpu, std::uint64_t work);

/// Sets every vertex's first rank, and adds their totals to steps[1]. If `warm`, the sums hold
/// them.
template <class Word>
void launch_first_ranks(const GpuContext& gpu, RankState<Word> state, Vertex indices, bool warm,
                        RankStep* steps);

/// One kernel for all the iterations. With no tiles, the sums must hold the sealed edges' part.
template <class Word>
void launch_iterations(const GpuContext& gpu, const GpuTiles* tiles, const RankState<Word>& state,
                       Burst burst);

}  // namespace edgeloam::query
