#pragma once

#include <edgeloam/pagerank.h>

#include <memory>
#include <mutex>
#include <vector>

#include "query/gpu/gpu.h"
#include "query/pagerank/last_ranks.h"
#include "query/point/local_points.h"
#include "query/sample/fetch/memory_fetcher.h"
#include "query/sampler.h"
#include "query/shard/shard_pagerank.h"
#include "query/smartssd/card_loader.h"
#include "query/traverse/core_tiles.h"
#include "query/walk/walks.h"
#include "storage/read/edge_window.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::query {

/// Chooses the device for each query on one store, and holds what devices keep between queries.
/// Safe from many threads.
class Executor {
 public:
  /// As in OpenOptions.
  struct Options {
    std::uint64_t gpu_cache_bytes = 0;
    CardOptions cards{};
    std::optional<storage::Location> scratch_folder{};
    std::uint64_t scratch_bytes = 0;
    NoticeHandler on_notice{};
  };

  Executor(Runtime runtime, Options options);

  /// Another with the same options. It takes no lock.
  std::shared_ptr<Executor> with_empty_caches() const {
    return std::make_shared<Executor>(Runtime(runtime_.resources()), options_);
  }

  const Runtime& runtime() const { return runtime_; }
  storage::HotRowShelf& row_shelf() const { return *rows_.shelf; }
  /// The graph and the executor must outlive it.
  LocalPoints points(const storage::Graph& graph) const {
    return LocalPoints({.graph = graph, .runtime = runtime_, .index = *neighbor_index_});
  }

  /// The job and the executor must outlive the sampler.
  std::unique_ptr<BatchSource> sample(const SampleJob& job);
  GpuHop sample_hop(const storage::Graph& graph, const HopJob& job, GpuSpan<const Index> keys);

  std::vector<Index> walk(const storage::Graph& graph, std::span<const Index> starts,
                          const WalkOptions& options);

  PageRankResult pagerank(const storage::Graph& whole, const PageRankOptions& options);
  /// With the other shards. The counts are those of all, by edge type.
  PageRankResult pagerank(const storage::Graph& shard, std::span<const std::int64_t> edge_counts,
                          const PageRankOptions& options, Peers& peers,
                          const std::shared_ptr<KeptShardTiles>& kept);

  void gather(const storage::Graph& graph, int column, std::span<const Index> rows,
              std::span<std::byte> into);
  void gather(const storage::Graph& graph, int column, GpuSpan<const Index> rows,
              GpuSpan<std::byte> into, const Device& device);

  GpuStats gpu_stats();
  /// "pages", "rows" and "gpu", since it was made.
  std::vector<CacheStats> cache_stats();

 private:
  Fetchers fetchers_for(const SampleJob& job);
  Gpus& gpus();
  bool has_started_gpus();
  bool gpu_would_win(const storage::Graph& graph, const RankJob& job, const Device& gpu);
  PageRankResult rank_on_gpu(const storage::Graph& graph, const RankJob& job, const Device& device);
  void notify(const Diagnostic& text) const;

  const Runtime runtime_;
  const Options options_;
  const RowResources rows_;
  const std::shared_ptr<Workspaces> workspaces_ = std::make_shared<Workspaces>();
  const std::shared_ptr<storage::HotPages> hot_pages_;
  const std::shared_ptr<CoreTileCache> core_tiles_ = std::make_shared<CoreTileCache>();
  const std::shared_ptr<LastRanks> last_ranks_ = std::make_shared<LastRanks>();
  const std::shared_ptr<NeighborIndex> neighbor_index_ = std::make_shared<NeighborIndex>();
  HubListShelf hub_lists_;

  std::mutex gpus_mutex_;
  std::unique_ptr<Gpus> gpus_;  // null until one is asked for
  std::weak_ptr<const storage::Adjacency> ranked_on_gpu_;
};

}  // namespace edgeloam::query
