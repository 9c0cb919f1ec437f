#pragma once

#include "query/sample/job/sample_job.h"
#include "query/sample/plan/batch_source.h"
#include "query/shard/hot_copies.h"

namespace edgeloam::query {

/// A job's batches from all shards, the same as one store gives. What it is given must outlive it.
/// Throws kUnsupported for a device other than the CPU.
std::unique_ptr<BatchSource> shard_source(const SampleJob& job, const Owners& owners,
                                          HotCopies& hot);

}  // namespace edgeloam::query
