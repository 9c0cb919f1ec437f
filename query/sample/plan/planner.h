#pragma once

#include <optional>

#include "query/sample/plan/fetcher.h"

namespace edgeloam::query {

/// Reserves memory for a job on the first of the fetchers that fits, and returns that one. `seen`
/// is the size of a batch that an earlier plan could not hold. The plan points to `memory`. Throws
/// kOutOfMemory, with what the job needs.
Fetcher& plan_sampling(const SampleJob& job, const Runtime& runtime, const Fetchers& fetchers,
                       std::optional<BatchSize> seen, MemoryPool::Terms terms, Reservation& memory,
                       SamplePlan& plan);

}  // namespace edgeloam::query
