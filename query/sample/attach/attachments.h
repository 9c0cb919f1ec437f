// The ids and the rows that come with a batch.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "query/sample/plan/fetcher.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::query {

inline bool has_attachments(const SampleJob& job) {
  return job.options().vertex_ids || !job.rule().attachments.empty();
}

/// Which of a batch's vertices or edges have rows attached: the first, and how many.
std::pair<std::size_t, std::size_t> rows_attached(const SampleJob& job, Attachment attached,
                                                  const Subgraph& subgraph);

/// Through gather_on_host().
void attach(const SampleJob& job, Subgraph& subgraph, const Runtime& runtime);
/// Through the mapping.
void attach(const SampleJob& job, Subgraph& subgraph);

/// What a job has read of its columns.
struct RowTraffic {
  storage::CacheCounters& counters;
  std::atomic<std::uint64_t> bytes_read = 0;
};

/// Attaches to the batches of `inner`. Rows that are not mapped are read from disk, past a cache
/// that knows the next batches. The job, the plan and the traffic must outlive it.
std::unique_ptr<BatchSource> attaching_source(const SampleJob& job, const SamplePlan& plan,
                                              std::size_t first_batch, RowTraffic& traffic,
                                              std::unique_ptr<BatchSource> inner);

}  // namespace edgeloam::query
