#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "query/pagerank/rank_job.h"
#include "storage/runtime/memory_pool.h"

namespace edgeloam::query {

/// The ranks of the CPU's last run, for a warm one to start from. Safe from many threads.
class LastRanks : public std::enable_shared_from_this<LastRanks> {
 public:
  /// Only where nothing else has a use for the memory.
  void keep(const RankJob& job, std::span<const double> scores, MemoryPool& memory);
  /// Sets the job's first ranks, if it has scores to start from, or is warm and there are some that
  /// were found with its settings.
  bool start(const RankJob& job, std::span<std::uint64_t> into) const;

  void release(unsigned part);

 private:
  struct Ranks {
    std::uint64_t settings;
    std::vector<storage::Vertex> type_starts;
    std::vector<float> scores;
  };

  mutable std::mutex mutex_;
  std::shared_ptr<const Ranks> last_;
};

}  // namespace edgeloam::query
