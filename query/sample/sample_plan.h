#pragma once

#include <cstdint>
#include <optional>

#include "query/sample/batch_builder.h"
#include "query/sample/sample_job.h"
#include "storage/base/budget.h"

namespace edgeloam::query {

enum class EdgePath { kMapped, kSwept, kOnCards };

/// What a thread needs to advance a batch.
struct BatchTools {
  std::unique_ptr<Relabeler> relabeler;
  ListScanner scanner;
};

/// How a job shares out the memory budget. No sample depends on it.
struct SamplePlan {
  /// The threads that wait for the drive, beyond those that compute.
  static constexpr unsigned kReadingThreads = 2;

  std::unique_ptr<Relabeler> make_relabeler(const SampleJob& job) const {
    return array_labels ? array_relabeler(job.rule().type_starts.back()) : hash_relabeler();
  }
  BatchTools make_tools(const SampleJob& job) const {
    return {.relabeler = make_relabeler(job),
            .scanner = ListScanner(edges == EdgePath::kMapped ? 0 : window_bytes)};
  }
  unsigned workers() const { return std::max(threads, 1U); }
  unsigned sweepers() const { return threads == 0 ? 1 : threads + kReadingThreads; }

  EdgePath edges = EdgePath::kMapped;
  bool columns_mapped = true;
  /// 0 keeps one batch at a time, and works ahead as little as it can.
  unsigned threads = 0;
  /// The batches that are sampled before their rows are read, for the cache to know.
  unsigned batches_ahead = 0;
  bool array_labels = false;
  BatchLimit limit{};

  std::uint64_t mapped_bytes = 0;
  std::uint64_t window_bytes = 0;
  std::uint64_t wave_bytes = 0;  ///< For the batches that wait for their edges.
  std::uint64_t hot_page_bytes = 0;
  std::uint64_t row_cache_bytes = 0;
};

/// The fastest plan that fits, for batches like the one that outgrew the last plan, if any. Throws
/// kOutOfMemory, with what the job needs. `cards` is 0 for the CPU.
SamplePlan plan_sampling(const SampleJob& job, const Budget& budget, unsigned cards,
                         std::optional<BatchSize> outgrown);

}  // namespace edgeloam::query
