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

  std::shared_ptr<query::Executor> executor;
  query::SampleJob job;
  std::unique_ptr<query::Sampler> source;  // uses the two above
  Subgraph current;
  std::int64_t batches = 0;
  std::int64_t sampled_edges = 0;
  std::exception_ptr error;
};

}  // namespace edgeloam
