#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "query/gpu/cache/partition_cache.h"

namespace edgeloam::query {

/// What the GPUs hold of one store. What is not constant needs the mutex.
struct GpuCaches {
  GpuStats stats() const;

  const Budget budget;
  const std::uint64_t cache_bytes;

  std::mutex mutex{};

  PinningCache host{};
  /// By GPU, and by how often a Device named it before.
  std::map<std::pair<int, int>, std::unique_ptr<PartitionCache>> shards{};
};

/// One call's use of some GPUs, the first of them on the caller's stream. It ends once their work
/// has, and then the GPU that was current before is current again.
class Turn {
 public:
  /// Throws kDeviceUnavailable.
  Turn(GpuCaches& caches, const Device& device);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

  Shards shards() const { return shards_; }
  PartitionCache& first() const { return *shards_[0]; }

 private:
  std::scoped_lock<std::mutex> lock_;
  DeviceRestorer restorer_;
  std::vector<PartitionCache*> shards_;
};

}  // namespace edgeloam::query
