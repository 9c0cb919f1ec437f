// For .cu files.
#pragma once

#include "query/gpu/rank/tile_sweep.h"

namespace edgeloam::query {

/// What an edge carries of its source's share.
template <class Word>
__device__ std::uint64_t edge_units(const RankState<Word>& state, Word share, float weight) {
  if (sizeof(Word) == sizeof(double) && state.out_weights != nullptr)
    return weighted_units(__longlong_as_double(static_cast<std::int64_t>(share)), weight);
  return unpack(share);
}

}  // namespace edgeloam::query
