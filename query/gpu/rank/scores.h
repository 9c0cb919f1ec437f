#pragma once

#include <edgeloam/pagerank.h>

#include <cstdint>
#include <vector>

#include "query/gpu/cuda/device_array.h"

namespace edgeloam::query {

/// By index, as RankJob::result() gives them.
template <class Word>
DeviceArray<double> scores_of(const DeviceArray<Word>& ranks, const std::uint32_t* places);

/// In the order of top_k(). Requires that as many vertices are not removed, which their degrees
/// tell.
std::vector<RankedVertex> highest_scores(const DeviceArray<double>& scores, std::size_t count,
                                         const std::uint32_t* out_degrees,
                                         const std::uint32_t* places);

}  // namespace edgeloam::query
