#pragma once

#include <edgeloam/sample.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "query/sample/sample_job.h"
#include "storage/base/budget.h"

namespace edgeloam::query {

/// Samples batches on the CPU, from mapped chunks. Safe from many threads: each call borrows a
/// workspace, which is kept for later ones because filling fresh memory costs more than a batch.
class MemorySampler {
 public:
  explicit MemorySampler(const Budget& budget);
  ~MemorySampler();

  void sample(const SampleJob& job, std::size_t batch, Subgraph& subgraph);

 private:
  struct Workspace;
  std::unique_ptr<Workspace> borrow(storage::Vertex vertex_count);

  Budget budget_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace edgeloam::query
