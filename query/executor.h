#pragma once

#include <edgeloam/pagerank.h>

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "query/gpu/gpu.h"
#include "query/sample/batch_source.h"
#include "query/sample/memory_sampler.h"
#include "query/sample/sample_job.h"
#include "storage/base/budget.h"

namespace edgeloam::query {

/// Chooses the device for each query on one store, and holds what devices keep between queries.
/// Safe from many threads.
class Executor {
 public:
  Executor(const Budget& budget, std::filesystem::path xclbin, NoticeHandler on_notice);

  /// The job and the executor must outlive the source.
  std::unique_ptr<BatchSource> sample(const SampleJob& job);

  PageRankResult pagerank(const std::shared_ptr<const storage::Graph>& graph,
                          const PageRankOptions& options);

 private:
  std::unique_ptr<BatchSource> sample_on_cards(const SampleJob& job, const Budget& budget);
  PageRankResult rank_on_gpu(const std::shared_ptr<const storage::Graph>& graph, const RankJob& job,
                             const Device& device);
  void notify(std::string_view text) const;

  Budget budget_;
  std::filesystem::path xclbin_;
  NoticeHandler on_notice_;
  MemorySampler memory_sampler_;

  std::mutex gpus_mutex_;
  std::map<int, std::shared_ptr<Gpu>> gpus_;
};

}  // namespace edgeloam::query
