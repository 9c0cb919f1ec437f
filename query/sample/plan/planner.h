#pragma once

#include "query/sample/plan/fetcher.h"

namespace edgeloam::query {

/// Reserves memory for a job on the first of the fetchers that fits, and returns that one. The plan
/// points to `memory`. Throws kOutOfMemory, with what the job needs.
Fetcher& plan_sampling(const SampleJob& job, const Runtime& runtime, const Fetchers& fetchers,
                       storage::HotRowShelf& shelf, const Lessons& lessons, MemoryPool::Terms terms,
                       Reservation& memory, SamplePlan& plan);

}  // namespace edgeloam::query
