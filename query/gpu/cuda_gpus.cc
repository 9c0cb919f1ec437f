// gpu.h on CUDA's runtime, which is linked statically and needs no driver until it is called.
#include <string>

#include "query/gpu/cache/gpu_table.h"
#include "query/gpu/cache/turn.h"
#include "query/gpu/gpu.h"
#include "query/gpu/rank/gpu_pagerank.h"
#include "query/gpu/sample/gpu_hop.h"
#include "query/gpu/sample/gpu_source.h"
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
  CudaGpus(const Budget& budget, std::uint64_t cache_bytes)
      : caches_{.budget = budget, .cache_bytes = cache_bytes} {}

  ~CudaGpus() override {
    if (caches_.shards.empty()) return;
    const DeviceRestorer restorer;
    caches_.shards.clear();
  }

  PageRankResult pagerank(const storage::Graph& graph, const RankJob& job,
                          const Device& device) override {
    const Turn turn(caches_, device);
    const std::uint64_t uploaded_before = caches_.stats().bytes_uploaded;
    PageRankResult result = gpu_pagerank(turn.shards(), graph, job, caches_.budget);
    result.device = device;
    result.bytes_uploaded = caches_.stats().bytes_uploaded - uploaded_before;
    return result;
  }

  std::unique_ptr<BatchSource> sample(const SampleJob& job, Residency& residency) override {
    return gpu_source(caches_, job, residency);
  }

  GpuHop sample_hop(const storage::Graph& graph, const HopJob& job,
                    GpuSpan<const Index> keys) override {
    const Turn turn(caches_, job.rule.options.device);
    if (keys.size != 0) require_on_gpu(keys.data, turn.first().gpu, "the keys");
    return gpu_hop(turn.shards(), graph, job, keys);
  }

  void gather(const storage::Graph& graph, int column, GpuSpan<const Index> rows, std::byte* into,
              const Device& device) override {
    const Turn turn(caches_, device);
    if (rows.size == 0) return;
    require_on_gpu(rows.data, turn.first().gpu, "the indices");
    require_on_gpu(into, turn.first().gpu, "the buffer");
    GpuTable(turn.first(), graph, column).gather(rows, into);
  }

  std::uint64_t cache_bytes(const Device& device) override {
    const Turn turn(caches_, device);
    std::uint64_t bytes = 0;
    for (const PartitionCache* shard : turn.shards()) bytes += shard->kept.budget();
    return bytes;
  }

  GpuStats stats() override {
    const std::scoped_lock lock(caches_.mutex);
    return caches_.stats();
  }

 private:
  GpuCaches caches_;
};

}  // namespace

std::unique_ptr<Gpus> open_gpus(const Budget& budget, std::uint64_t cache_bytes) {
  if (const Census census = count_gpus(); census.count == 0)
    fail(ErrorCode::kDeviceUnavailable, "gpu is not available: {}", census.why_none);
  return std::make_unique<CudaGpus>(budget, cache_bytes);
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
    gpus.push_back({.device = Device(DeviceKind::kGpu, {index}),
                    .available = true,
                    .detail = fmt::format("{}, {}", properties.name,
                                          format_bytes(properties.totalGlobalMem))});
  }
  return gpus;
}

}  // namespace edgeloam::query
