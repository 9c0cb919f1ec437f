#include "query/gpu/cache/turn.h"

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
    return std::make_unique<PartitionCache>(index, caches.budget, caches.cache_bytes, caches.host);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kOutOfMemory)
      fail(error.code(), "gpu:{} has too little free memory to start, which takes about 0.5 GiB",
           index);
    fail(ErrorCode::kDeviceUnavailable, "gpu:{} is not available: {}", index, error.what());
  }
}

}  // namespace

GpuStats GpuCaches::stats() const {
  GpuStats all{.pinned_bytes = host.bytes()};
  for (const auto& [name, shard] : shards) {
    all.cached_bytes += shard->kept.bytes();
    all.hits += shard->kept.hits();
    all.uploads += shard->kept.insertions();
    all.evictions += shard->kept.evictions();
    for (const auto count :
         {&GpuStats::bytes_uploaded, &GpuStats::edit_bytes_uploaded, &GpuStats::bytes_streamed,
          &GpuStats::rows_gathered, &GpuStats::rows_from_host})
      all.*count += shard->stats.*count;
  }
  return all;
}

Turn::Turn(GpuCaches& caches, const Device& device) : lock_(caches.mutex) {
  std::map<int, int> times_named;
  for (const int index : units_of(device)) {
    const std::pair key(index, times_named[index]++);
    if (!caches.shards.contains(key)) caches.shards.emplace(key, open_shard(caches, index));
    shards_.push_back(caches.shards.at(key).get());
  }
  caches.host.begin_turn(caches.budget.memory_bytes / 2);
  for (PartitionCache* shard : shards_)
    shard->begin_turn(shard == shards_[0] ? static_cast<cudaStream_t>(device.stream) : nullptr);
}

Turn::~Turn() {
  for (PartitionCache* shard : shards_) {
    cudaStreamSynchronize(shard->gpu.stream());
    shard->gpu.use_stream(nullptr);
  }
}

}  // namespace edgeloam::query
