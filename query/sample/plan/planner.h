#pragma once

#include "query/sample/plan/fetcher.h"

namespace edgeloam::query {

/// Reserves memory for a job on the first of the fetchers that fits, and returns that one. The plan
/// points to `memory`. Throws kOutOfMemory, with what the job needs.
Fetcher& plan_sampling(const SampleJob& job, const Runtime& runtime, const Fetchers& fetchers,
                       storage::HotRowShelf& shelf, const Lessons& lessons, MemoryPool::Terms terms,
                       Reservation& memory, SamplePlan& plan);

/// About the least budget in which a usual epoch maps its lists and all columns.
std::uint64_t budget_for_mapped_epoch(const storage::Graph& graph);

}  // namespace edgeloam::query
