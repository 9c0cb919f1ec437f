// gpu.h on CUDA's runtime, which is linked statically and needs no driver until it is called.
#include <string>

#include "query/gather/gather.h"
#include "query/gpu/cache/copy_rows.h"
#include "query/gpu/cache/gpu_lock.h"
#include "query/gpu/cache/gpu_table.h"
#include "query/gpu/gpu.h"
#include "query/gpu/rank/gpu_pagerank.h"
#include "query/gpu/sample/gpu_fetcher.h"
#include "query/gpu/sample/gpu_hop.h"
#include "query/gpu/sample/gpu_walks.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

struct Census {
  int count = 0;
  std::string why_none;
};

Census count_gpus() {
  Census census;
  const cudaError_t status = cudaGetDeviceCount(&census.count);
  if (status == cudaSuccess) return census;
  cudaGetLastError();
  int driver = 0;
  cudaDriverGetVersion(&driver);
  return {.count = 0,
          .why_none = driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status)};
}

// A kernel that read host memory would end every later use of the GPU, the application's too.
void require_on_gpu(const void* memory, const GpuContext& gpu, std::string_view what) {
  cudaPointerAttributes attributes{};
  check_cuda(cudaPointerGetAttributes(&attributes, memory), "be queried");
  if (attributes.type == cudaMemoryTypeUnregistered ||
      (attributes.type == cudaMemoryTypeDevice && attributes.device != gpu.index()))
    fail(ErrorCode::kInvalidArgument, "{} must be in the memory of gpu:{}", what, gpu.index());
}

class CudaGpus : public Gpus {
 public:
  CudaGpus(const Runtime& runtime, std::uint64_t cache_bytes)
      : caches_{.runtime = runtime, .cache_bytes = cache_bytes} {}

  ~CudaGpus() override {
    if (caches_.shards.empty()) return;
    const DeviceRestorer restorer;
    caches_.shards.clear();
  }

  PageRankResult pagerank(const storage::Graph& graph, const RankJob& job,
                          const Device& device) override {
    const std::uint64_t vertex_bytes =
        (job.top ? 0 : 8) + (job.start.empty() && !job.weighted ? 0 : 8);
    const Reservation on_host = caches_.runtime.memory().reserve(
        "PageRank on this graph", {.least = job.type_starts.back() * vertex_bytes +
                                            job.top.value_or(0) * sizeof(RankedVertex),
                                   .caches = {caches_.host->cache()}});
    const GpuLock gpus(caches_, device);
    const std::uint64_t uploaded_before = caches_.stats().bytes_uploaded;
    PageRankResult result = gpu_pagerank(gpus.shards(), graph, job, caches_.runtime);
    result.device = device;
    result.bytes_uploaded = caches_.stats().bytes_uploaded - uploaded_before;
    return result;
  }

  RankParts pagerank(const ShardRun& run, const Device& device, PageRankResult& result) override {
    constexpr std::uint64_t kVertexBytes = 28;  // degrees, weights, shares and scores
    const Reservation on_host = caches_.runtime.memory().reserve(
        "PageRank on this shard",
        {.least = run.job.type_starts.back() * kVertexBytes, .caches = {caches_.host->cache()}});
    const GpuLock gpus(caches_, device);
    if (gpus.shards().size() != 1)
      fail(ErrorCode::kInvalidArgument, "a rank ranks its shard on one GPU, not on {}",
           to_string(device));
    const std::uint64_t uploaded_before = caches_.stats().bytes_uploaded;
    RankParts parts = rank_shard_on_gpu(gpus.shards(), run, result);
    result.device = device;
    result.bytes_uploaded = caches_.stats().bytes_uploaded - uploaded_before;
    return parts;
  }

  std::unique_ptr<Fetcher> fetcher(const SampleJob& job) override {
    return gpu_fetcher(caches_, job);
  }

  GpuHop sample_hop(const storage::Graph& graph, const HopJob& job,
                    GpuSpan<const Index> keys) override {
    const GpuLock gpus(caches_, job.rule.options.device);
    if (keys.size != 0) require_on_gpu(keys.data, gpus.first().gpu, "the keys");
    return gpu_hop(gpus.shards(), graph, job, keys);
  }

  std::vector<Index> walk(const storage::Graph& graph, std::span<const Index> starts,
                          const WalkOptions& options) override {
    const WalkRule rule(graph, options, starts.size());
    const Reservation on_host = caches_.runtime.memory().reserve(
        "these walks", {.least = starts.size() * (options.steps + 1) * sizeof(Index),
                        .caches = {caches_.host->cache()}});
    const GpuLock gpus(caches_, options.device);
    return gpu_walks(gpus.first(), graph, rule, starts, options);
  }

  void gather(const storage::Graph& graph, int column, GpuSpan<const Index> rows, std::byte* into,
              const Device& device, storage::HotRowShelf& shelf) override {
    std::vector<Index> on_host;
    {
      const GpuLock gpus(caches_, device);
      if (rows.size == 0) return;
      require_on_gpu(rows.data, gpus.first().gpu, "the indices");
      require_on_gpu(into, gpus.first().gpu, "the buffer");
      if (const auto table = GpuTable::if_it_fits(gpus.first(), graph, column))
        return table->gather(rows, into);
      gpus.first().gpu.download(rows.data, rows.size, on_host);
    }
    MemoryPool& pool = caches_.runtime.memory();
    const storage::RowFormat& format = graph.table(column).format();
    const std::size_t step = std::min(rows.size, pool.limit() / 8 / format.stored_bytes() + 1);
    const Reservation room =
        pool.reserve("gathering these rows", {.least = step * format.stored_bytes()});
    const LargeArray<std::byte> buffer(step * format.stored_bytes());
    for (std::size_t first = 0; first < rows.size; first += step) {
      const auto part = std::span(on_host).subspan(first, std::min(step, rows.size - first));
      const auto stored = buffer.span().first(part.size() * format.stored_bytes());
      gather_on_host(graph, column, RowCopier(format, /*widens=*/false), part, stored,
                     caches_.runtime, shelf);
      const GpuLock gpus(caches_, device);
      gpus.first().stats.rows_gathered += part.size();
      gpus.first().stats.rows_from_host += part.size();
      upload_rows(gpus.first().gpu, format, stored, into + first * format.delivered_bytes());
    }
  }

  std::uint64_t cache_bytes(const Device& device) override {
    const GpuLock gpus(caches_, device);
    std::uint64_t bytes = 0;
    for (const PartitionCache* shard : gpus.shards()) bytes += shard->kept.budget();
    return bytes;
  }

  GpuStats stats() override {
    const std::scoped_lock lock(caches_.host->mutex);
    return caches_.stats();
  }

 private:
  GpuCaches caches_;
};

}  // namespace

std::unique_ptr<Gpus> open_gpus(const Runtime& runtime, std::uint64_t cache_bytes) {
  if (const Census census = count_gpus(); census.count == 0)
    fail(ErrorCode::kDeviceUnavailable, "gpu is not available: {}", census.why_none);
  return std::make_unique<CudaGpus>(runtime, cache_bytes);
}

std::vector<DeviceInfo> list_gpus() {
  const Census census = count_gpus();
  if (census.count == 0) {
    return {{.device = DeviceKind::kGpu, .available = false, .detail = census.why_none}};
  }
  std::vector<DeviceInfo> gpus;
  for (int index = 0; index < census.count; ++index) {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, index), "be queried");
    const std::string cause = why_unusable(index);
    gpus.push_back(
        {.device = Device(DeviceKind::kGpu, {index}),
         .available = cause.empty(),
         .detail = fmt::format("{}, {}", properties.name,
                               cause.empty() ? format_bytes(properties.totalGlobalMem) : cause)});
  }
  return gpus;
}

}  // namespace edgeloam::query
