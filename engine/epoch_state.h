#pragma once

#include <edgeloam/epoch.h>

#include <exception>
#include <memory>
#include <utility>

#include "query/executor.h"

namespace edgeloam {

struct Epoch::State {
  State(std::shared_ptr<query::Executor> its_executor, query::SampleJob its_job)
      : executor(std::move(its_executor)), job(std::move(its_job)), source(executor->sample(job)) {}

  /// Calls take(), which returns the batch's number of edges, unless none is left.
  template <class Take>
  bool advance(Take take) {
    if (error) std::rethrow_exception(error);
    if (std::cmp_equal(batches, job.batch_count())) return false;
    try {
      sampled_edges += static_cast<std::int64_t>(take());
    } catch (...) {
      error = std::current_exception();
      throw;
    }
    ++batches;
    return true;
  }

  std::shared_ptr<query::Executor> executor;
  query::SampleJob job;
  std::unique_ptr<query::BatchSource> source;  // uses the two above
  Subgraph current;
  GpuSubgraph current_on_gpu;
  std::int64_t batches = 0;
  std::int64_t sampled_edges = 0;
  std::exception_ptr error;
};

}  // namespace edgeloam
