// The ids and the rows that come with a batch.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "query/common/residency.h"
#include "query/sample/batch_source.h"
#include "query/sample/sample_plan.h"

namespace edgeloam::query {

inline bool has_attachments(const SampleJob& job) {
  return job.options().vertex_ids || !job.rule().attachments.empty();
}

/// Which of a batch's vertices or edges have rows attached: the first, and how many.
std::pair<std::size_t, std::size_t> rows_attached(const SampleJob& job, Attachment attached,
                                                  const Subgraph& subgraph);

/// Through gather_on_host().
void attach(const SampleJob& job, Subgraph& subgraph, const Budget& budget, Residency& residency);
/// Through the mapping.
void attach(const SampleJob& job, Subgraph& subgraph);

/// Attaches to the batches of `inner`. Rows that are not mapped are read from disk, past a cache
/// that knows the next batches. The job, the plan and the counters must outlive it.
std::unique_ptr<BatchSource> attaching_source(const SampleJob& job, const SamplePlan& plan,
                                              std::size_t first_batch, CacheCounters& counters,
                                              std::unique_ptr<BatchSource> inner);

}  // namespace edgeloam::query
