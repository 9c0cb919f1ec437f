#pragma once

#include <edgeloam/pagerank.h>

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "query/gpu/gpu.h"
#include "query/pagerank/core_tiles.h"
#include "query/residency.h"
#include "query/sample/sampler.h"
#include "storage/base/budget.h"

namespace edgeloam::query {

/// Chooses the device for each query on one store, and holds what devices keep between queries.
/// Safe from many threads.
class Executor {
 public:
  Executor(const Budget& budget, std::filesystem::path xclbin, NoticeHandler on_notice);

  const Budget& budget() const { return budget_; }
  Residency& residency() { return residency_; }

  /// The job and the executor must outlive the sampler.
  std::unique_ptr<Sampler> sample(const SampleJob& job);

  PageRankResult pagerank(const std::shared_ptr<const storage::Graph>& graph,
                          const PageRankOptions& options);

  void gather(const storage::Graph& graph, int column, std::span<const Index> rows,
              std::span<std::byte> into);

 private:
  std::unique_ptr<ChunkFetcher> open_cards(const SampleJob& job);
  PageRankResult rank_on_gpu(const std::shared_ptr<const storage::Graph>& graph, const RankJob& job,
                             const Device& device);
  void notify(std::string_view text) const;

  Budget budget_;
  std::filesystem::path xclbin_;
  NoticeHandler on_notice_;
  SampleCaches sample_caches_;
  CoreTileCache core_tiles_;
  Residency residency_;

  std::mutex gpus_mutex_;
  std::map<int, std::shared_ptr<Gpu>> gpus_;
};

}  // namespace edgeloam::query
