// The GPU path as the rest of the library sees it, with no CUDA type.
#pragma once

#include <edgeloam/device.h>
#include <edgeloam/pagerank.h>

#include <memory>
#include <vector>

#include "query/pagerank/rank_job.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

/// One GPU and what it has cached of one store. Safe from many threads, which take turns.
class Gpu {
 public:
  virtual ~Gpu() = default;

  /// Throws kOutOfMemory where the graph does not fit. Leaves the thread's current device as it
  /// was.
  virtual PageRankResult pagerank(const std::shared_ptr<const storage::Graph>& graph,
                                  const RankJob& job) = 0;
};

/// Throws kDeviceUnavailable, with the cause.
std::unique_ptr<Gpu> open_gpu(int index);

std::vector<DeviceInfo> list_gpus();

}  // namespace edgeloam::query
