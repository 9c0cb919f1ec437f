#pragma once

#include <memory>

#include "query/sample/batch_source.h"
#include "query/sample/memory_sampler.h"
#include "query/sample/sample_job.h"

namespace edgeloam::query {

/// Samples whole batches on `threads` threads, a few ahead of the reader. With none, it samples on
/// the reader's thread. The job and the sampler must outlive it.
std::unique_ptr<BatchSource> threaded_source(const SampleJob& job, MemorySampler& sampler,
                                             unsigned threads);

}  // namespace edgeloam::query
