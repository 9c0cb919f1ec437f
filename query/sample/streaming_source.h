#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "query/sample/batch_builder.h"
#include "query/sample/batch_source.h"
#include "query/sample/chunk_plan.h"
#include "query/sample/sample_plan.h"

namespace edgeloam::query {

/// Something that reads whole chunks and draws from them.
class ChunkFetcher {
 public:
  virtual ~ChunkFetcher() = default;

  /// Places every share of every visit in its batch.
  virtual void fetch(std::span<const ChunkVisit> visits, std::span<WaveBatch> batches) = 0;

  virtual std::uint64_t bytes_read() const = 0;
};

/// Samples in waves of as many batches as the budget holds, hop by hop, so that a wave reads each
/// chunk that it needs once for each hop. What it is given must outlive it.
std::unique_ptr<BatchSource> streaming_source(const SampleJob& job, const SamplePlan& plan,
                                              std::size_t first_batch, ChunkFetcher& fetcher);

}  // namespace edgeloam::query
