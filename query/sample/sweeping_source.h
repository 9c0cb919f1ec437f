#pragma once

#include <cstddef>
#include <memory>

#include "query/read/edge_window.h"
#include "query/sample/batch_source.h"
#include "query/sample/sample_plan.h"

namespace edgeloam::query {

/// Samples edges that do not fit in memory. Reads go round and round the windows; a batch joins
/// wherever they are, and after one round has a hop's draws. So each read serves as many batches as
/// the budget holds, at whatever hop, and the drive goes on while others are relabeled. The job and
/// the plan must outlive it, and `hot` may be null.
std::unique_ptr<BatchSource> sweeping_source(const SampleJob& job, const SamplePlan& plan,
                                             std::size_t first_batch,
                                             std::shared_ptr<HotPages> hot);

}  // namespace edgeloam::query
