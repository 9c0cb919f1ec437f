#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "query/sample/batch_builder.h"
#include "query/sample/batch_source.h"
#include "query/sample/chunk_plan.h"
#include "query/sample/sample_job.h"
#include "storage/base/budget.h"

namespace edgeloam::query {

/// Something that reads whole chunks and draws from them.
class ChunkFetcher {
 public:
  virtual ~ChunkFetcher() = default;

  /// Places every share of every visit in its batch.
  virtual void fetch(std::span<const ChunkVisit> visits, std::span<BatchBuilder> batches) = 0;

  virtual Device device() const = 0;
  virtual std::uint64_t bytes_read() const = 0;
};

/// Samples in waves of as many batches as the budget holds, hop by hop, so that a wave reads each
/// chunk that it needs once for each hop. The job must outlive it.
std::unique_ptr<BatchSource> streaming_source(const SampleJob& job, const Budget& budget,
                                              std::unique_ptr<ChunkFetcher> fetcher);

}  // namespace edgeloam::query
