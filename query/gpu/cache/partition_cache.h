#pragma once

#include <edgeloam/gpu.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "query/gpu/cache/uploader.h"
#include "query/gpu/cuda/device_array.h"
#include "query/gpu/plan/pinning_cache.h"

namespace edgeloam::query {

/// An array of a partition, or a piece of a column. Later generations share those that they do not
/// rewrite, so its address is its key.
struct SealedArray {
  const storage::CheckedBytes* bytes;
  PinningCache::Origin origin;
};

struct PlacedArray {
  enum Where { kDevice, kPinnedHost, kFile };

  const storage::CheckedBytes* sealed = nullptr;
  Where where = kFile;
  const std::byte* data = nullptr;
  std::shared_ptr<const void> pin;
};

/// Where arrays go that the cache has no room for.
enum class Overflow {
  kUncached,   ///< To GPU memory all the same, for this call.
  kStream,     ///< To pinned host memory while that lasts; the rest stay in their files.
  kHost,       ///< To pinned host memory, or else it throws kOutOfMemory.
  kAllToHost,  ///< The same, and with them those that would have fitted.
};

/// What is made on the GPU from sealed arrays or from a snapshot. It starts a key.
enum class Derived : std::uint8_t {
  kNothing,
  kTiles,
  kRankInputs,
  kEdits,
  kChangedRows,
  kHotRows,
  kKeptRows,
  kVertexTimes,
  kTimeIndex,
  kSortedLists,
  kLastRanks
};

template <class... Parts>
PinningCache::Key key_for(Derived kind, const void* address, Parts... parts) {
  return {static_cast<std::uint64_t>(kind), reinterpret_cast<std::uint64_t>(address),
          static_cast<std::uint64_t>(parts)...};
}

/// One GPU, and what it keeps of a store between calls. It belongs to one thread at a time.
class PartitionCache {
 public:
  /// `host` keeps pinned host memory for all GPUs. It must outlive this.
  PartitionCache(int index, const Runtime& runtime, std::uint64_t cache_bytes, PinningCache& host);

  void begin_call(cudaStream_t callers, Queue queue);
  /// What could be added within both the budget and the GPU's free memory.
  std::uint64_t usable_room() const;

  /// What is there already stays, and the others are added in order while they fit, with
  /// `spare_bytes` of the budget left over.
  std::vector<PlacedArray> place(std::span<const SealedArray> arrays, Overflow overflow,
                                 std::uint64_t spare_bytes = 0);

  /// The T of that key, which make() returns where it is missing. It is kept if its bytes() fit.
  template <class T, class Make>
  std::shared_ptr<T> derived(PinningCache::Key key, const PinningCache::Origin& origin, Make make) {
    std::shared_ptr<T> value = kept.find<T>(key);
    if (value) return value;
    value = std::make_shared<T>(make());
    if (kept.make_room(value->bytes())) kept.insert(std::move(key), value, value->bytes(), origin);
    return value;
  }

  GpuContext gpu;
  Uploader uploader;
  PinningCache kept;
  /// For what outlasts the snapshot that it was made from.
  const std::shared_ptr<const void> lasting_origin = std::make_shared<int>();
  GpuStats stats;  ///< But for what the caches count.

 private:
  // Adds those that got memory to `fresh`.
  void place_left_over(std::span<PlacedArray> placed, std::span<const std::size_t> left_over,
                       Overflow overflow, std::vector<std::size_t>& fresh);

  std::uint64_t budget_bytes_;
  PinningCache& host_;
};

/// The GPUs of a call, in the order in which they were named.
using Shards = std::span<PartitionCache* const>;

}  // namespace edgeloam::query
