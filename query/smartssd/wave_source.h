#pragma once

#include <memory>

#include "query/sample/batch_source.h"
#include "query/sample/sample_plan.h"
#include "query/smartssd/card_team.h"

namespace edgeloam::query {

/// Samples in waves of as many batches as the budget holds, hop by hop, so that a wave reads each
/// chunk that it needs once for each hop. What it is given must outlive it.
std::unique_ptr<BatchSource> wave_source(const SampleJob& job, const SamplePlan& plan,
                                         std::size_t first_batch, CardTeam& cards);

}  // namespace edgeloam::query
