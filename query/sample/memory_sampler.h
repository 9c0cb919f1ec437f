#pragma once

#include <edgeloam/sample.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "query/sample/sample_plan.h"

namespace edgeloam::query {

/// Samples batches on the CPU, from mapped chunks. Safe from many threads: each call borrows a
/// workspace, which is kept for later ones because filling fresh memory costs more than a batch.
class MemorySampler {
 public:
  MemorySampler();
  ~MemorySampler();

  void sample(const SampleJob& job, const SamplePlan& plan, std::size_t batch, Subgraph& subgraph);
  /// Frees the workspaces that are not in use.
  void release();

 private:
  struct Workspace;
  std::unique_ptr<Workspace> borrow(const SampleJob& job, const SamplePlan& plan);

  std::mutex mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace edgeloam::query
