#include "query/gpu/cache/gpu_lock.h"

#include <algorithm>

#include "query/common/device_units.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

std::unique_ptr<PartitionCache> open_shard(GpuCaches& caches, int index) {
  int count = 0;
  check_cuda(cudaGetDeviceCount(&count), "be counted");
  if (index >= count)
    fail(ErrorCode::kDeviceUnavailable,
         "gpu:{} is not available: they count from 0, and this machine has {}", index, count);
  try {
    if (const std::string cause = why_unusable(index); !cause.empty())
      throw Error(ErrorCode::kDeviceUnavailable, cause);
    auto shard = std::make_unique<PartitionCache>(index, caches.runtime, caches.cache_bytes,
                                                  caches.host->arrays);
    for (const auto& [name, other] : caches.shards) {
      if (name.first == index) continue;
      shard->gpu.open_to(name.first);
      other->gpu.open_to(index);
    }
    return shard;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kOutOfMemory)
      fail(error.code(), "gpu:{} has too little free memory to start, which takes about 0.5 GiB",
           index);
    fail(ErrorCode::kDeviceUnavailable, "gpu:{} is not available: {}", index, error.what());
  }
}

}  // namespace

GpuStats GpuCaches::stats() const {
  GpuStats all{.pinned_bytes = host->arrays.bytes()};
  for (const auto& [name, shard] : shards) {
    all.cached_bytes += shard->kept.bytes();
    all.hits += shard->kept.hits();
    all.uploads += shard->kept.insertions();
    all.evictions += shard->kept.evictions();
    for (const auto count :
         {&GpuStats::bytes_uploaded, &GpuStats::edit_bytes_uploaded, &GpuStats::bytes_streamed,
          &GpuStats::rows_gathered, &GpuStats::rows_from_host, &GpuStats::layouts_built})
      all.*count += shard->stats.*count;
  }
  return all;
}

GpuLock::GpuLock(GpuCaches& caches, const Device& device, Queue queue)
    : caches_(caches), lock_(lock_unless_cancelled(caches.host->mutex)) {
  // Or our work ahead would spoil a CUDA graph that the application is capturing.
  if (cudaStreamCaptureMode relaxed = cudaStreamCaptureModeRelaxed;
      CallContext::current().priority == Priority::kBackground)
    cudaThreadExchangeStreamCaptureMode(&relaxed);
  std::map<int, int> times_named;
  for (const int index : units_of(device)) {
    const std::pair key(index, times_named[index]++);
    if (!caches.shards.contains(key)) caches.shards.emplace(key, open_shard(caches, index));
    shards_.push_back(caches.shards.at(key).get());
  }
  MemoryPool& memory = caches.runtime.memory();
  caches.host->arrays.begin_call(
      std::min(memory.limit() / 2, caches.host->bytes + memory.reachable()));
  for (PartitionCache* shard : shards_)
    shard->begin_call(shard == shards_[0] ? static_cast<cudaStream_t>(device.stream) : nullptr,
                      queue);
}

// NOLINTNEXTLINE(bugprone-exception-escape): it unlocks only what it holds
GpuLock::~GpuLock() {
  for (PartitionCache* shard : shards_) {
    cudaStreamSynchronize(shard->gpu.stream());
    shard->gpu.use_stream(nullptr);
  }
  HostCopies& host = *caches_.host;
  if (host.bytes.exchange(host.arrays.bytes()) == 0 && host.bytes == 0) return;
  lock_.unlock();
  caches_.runtime.memory().touch(host.cache(), host.bytes);
}

}  // namespace edgeloam::query
