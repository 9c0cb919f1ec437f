// gpu.h on CUDA's runtime, which is linked statically and needs no driver until it is called.
#include <mutex>
#include <string>

#include "query/gpu/gpu.h"
#include "query/gpu/gpu_ranker.h"
#include "query/gpu/partition_cache.h"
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

GpuLimits limits_of(int index) {
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check_cuda(cudaDeviceGetAttribute(&value, which, index), "be queried");
    return static_cast<std::uint32_t>(value);
  };
  return {.multiprocessors = attribute(cudaDevAttrMultiProcessorCount),
          .shared_bytes_per_block = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
}

class CudaGpu : public Gpu {
 public:
  // Requires that the GPU is current.
  CudaGpu(int index, GpuLimits limits) : index_(index), cache_(limits, stream_) {
    configure_rank_kernels(limits.shared_bytes_per_block);
  }

  PageRankResult pagerank(const std::shared_ptr<const storage::Graph>& graph,
                          const RankJob& job) override {
    const std::scoped_lock lock(mutex_);
    const ScopedDevice current(index_);
    const std::uint64_t uploaded_before = cache_.bytes_uploaded();
    const DeviceGraph& cached = cache_.load(graph);
    PageRankResult result =
        job.exact ? exact_.run(cached, job, stream_) : compact_.run(cached, job, stream_);
    result.bytes_uploaded = cache_.bytes_uploaded() - uploaded_before;
    return result;
  }

 private:
  int index_;
  std::mutex mutex_;
  CudaStream stream_;
  PartitionCache cache_;
  GpuRanker<CompactWord> compact_;
  GpuRanker<ExactWord> exact_;
};

}  // namespace

std::unique_ptr<Gpu> open_gpu(int index) {
  const Census census = count_gpus();
  if (census.count == 0)
    fail(ErrorCode::kDeviceUnavailable, "gpu is not available: {}", census.why_none);
  if (index >= census.count) {
    fail(ErrorCode::kDeviceUnavailable, "gpu:{} is not available: the GPUs are 0 to {}", index,
         census.count - 1);
  }
  try {
    const ScopedDevice current(index);
    return std::make_unique<CudaGpu>(index, limits_of(index));
  } catch (const Error& error) {
    fail(ErrorCode::kDeviceUnavailable, "gpu:{} is not available: {}", index, error.what());
  }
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
