#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "query/gpu/cache/partition_cache.h"

namespace edgeloam::query {

/// The arrays that lie in pinned host memory, which the memory pool counts and may evict.
struct HostCopies : std::enable_shared_from_this<HostCopies> {
  Cache cache() { return {shared_from_this(), bytes}; }
  /// A call that has the GPUs now counts them again when it ends.
  void release(unsigned /*part*/) {
    if (const std::unique_lock lock(mutex, std::try_to_lock); lock) {
      arrays.evict_all();
      bytes = arrays.bytes();
    }
  }

  std::timed_mutex mutex;  ///< It is the GPUs' too.
  PinningCache arrays;
  std::atomic<std::uint64_t> bytes = 0;  ///< After the last call.
};

/// What the GPUs hold of one store. What is not constant needs the mutex.
struct GpuCaches {
  GpuStats stats() const;

  const Runtime runtime;
  const std::uint64_t cache_bytes;

  const std::shared_ptr<HostCopies> host = std::make_shared<HostCopies>();
  /// By GPU, and by how often a Device named it before.
  std::map<std::pair<int, int>, std::unique_ptr<PartitionCache>> shards{};
};

/// One call's use of some GPUs, the first of them on or beside the caller's stream. It ends once
/// their work has, and then the GPU that was current before is current again.
class GpuLock {
 public:
  /// Throws kDeviceUnavailable.
  GpuLock(GpuCaches& caches, const Device& device, Queue queue = Queue::kAfterCaller);
  GpuLock(const GpuLock&) = delete;
  GpuLock& operator=(const GpuLock&) = delete;
  ~GpuLock();

  Shards shards() const { return shards_; }
  PartitionCache& first() const { return *shards_[0]; }

 private:
  GpuCaches& caches_;
  std::unique_lock<std::timed_mutex> lock_;
  DeviceRestorer restorer_;
  std::vector<PartitionCache*> shards_;
};

}  // namespace edgeloam::query
