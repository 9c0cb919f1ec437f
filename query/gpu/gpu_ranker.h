#pragma once

#include <edgeloam/pagerank.h>

#include <cstdint>

#include "query/gpu/cuda_support.h"
#include "query/gpu/rank_kernels.h"
#include "query/pagerank/rank_job.h"

namespace edgeloam::query {

/// Drives PageRank's iterations on a cached graph, and keeps their memory for the next call.
template <class Word>
class GpuRanker {
 public:
  PageRankResult run(const DeviceGraph& graph, const RankJob& job, const CudaStream& stream);

 private:
  DeviceArray<Word> ranks_;
  DeviceArray<Word> shares_;
  DeviceArray<std::uint64_t> sums_;
  DeviceArray<RankTotals> totals_;
};

}  // namespace edgeloam::query
