// The GPU path as the rest of the library sees it, with no CUDA type.
#pragma once

#include <edgeloam/gpu.h>
#include <edgeloam/pagerank.h>

#include <memory>
#include <vector>

#include "query/pagerank/rank_job.h"
#include "query/sample/job/one_hop.h"
#include "query/sample/plan/fetcher.h"
#include "query/shard/shard_pagerank.h"

namespace edgeloam::query {

/// The machine's GPUs, and what they have cached of one store. Safe from many threads, which take
/// turns. Each call leaves the thread's current device as it was, and throws kDeviceUnavailable for
/// a GPU that is missing. Graphs are owned by a shared_ptr.
class Gpus {
 public:
  virtual ~Gpus() = default;

  virtual PageRankResult pagerank(const storage::Graph& graph, const RankJob& job,
                                  const Device& device) = 0;
  /// As rank_shard_on_cpu(), on the one GPU that is named.
  virtual RankParts pagerank(const ShardRun& run, const Device& device, PageRankResult& result) = 0;
  /// Requires a job that check_gpu_modes() accepts. This must outlive the fetcher.
  virtual std::unique_ptr<Fetcher> fetcher(const SampleJob& job) = 0;
  virtual GpuHop sample_hop(const storage::Graph& graph, const HopJob& job,
                            GpuSpan<const Index> keys) = 0;
  /// They run on the first GPU that is named.
  virtual std::vector<Index> walk(const storage::Graph& graph, std::span<const Index> starts,
                                  const WalkOptions& options) = 0;
  /// The host gathers from a column that the GPU has no room for, with the shelf's hot rows.
  virtual void gather(const storage::Graph& graph, int column, GpuSpan<const Index> rows,
                      std::byte* into, const Device& device, storage::HotRowShelf& shelf) = 0;
  /// The budget of all the GPUs that are named. It starts them.
  virtual std::uint64_t cache_bytes(const Device& device) = 0;
  virtual GpuStats stats() = 0;
};

/// `cache_bytes` is OpenOptions::gpu_cache_bytes. Throws kDeviceUnavailable, with the cause.
std::unique_ptr<Gpus> open_gpus(const Runtime& runtime, std::uint64_t cache_bytes);

std::vector<DeviceInfo> list_gpus();

}  // namespace edgeloam::query
