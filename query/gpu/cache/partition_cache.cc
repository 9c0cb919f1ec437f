#include "query/gpu/cache/partition_cache.h"

#include <algorithm>

#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

bool find_in(PinningCache& cache, PlacedArray::Where where, PlacedArray& array) {
  const auto memory = cache.find<const std::byte>(key_for(Derived::kNothing, array.sealed));
  if (memory) array = {.sealed = array.sealed, .where = where, .data = memory.get(), .pin = memory};
  return memory != nullptr;
}

// False where there is no memory.
template <class Allocate>
bool allocate_into(PlacedArray& array, PlacedArray::Where where, Allocate allocate) {
  try {
    array.pin = allocate(array.sealed->bytes());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kOutOfMemory) throw;
    return false;
  }
  array.where = where;
  array.data = static_cast<const std::byte*>(array.pin.get());
  return true;
}

std::shared_ptr<const void> device_bytes(const GpuContext& gpu, std::uint64_t bytes) {
  return std::shared_ptr<void>(gpu.allocate_lasting(bytes), cudaFree);
}

}  // namespace

PartitionCache::PartitionCache(int index, const Runtime& runtime, std::uint64_t cache_bytes,
                               PinningCache& host)
    : gpu(index, [this] { kept.evict_all(); }),
      uploader(gpu, runtime),

      budget_bytes_(cache_bytes != 0 ? cache_bytes : gpu.free_bytes() / 4 * 3),
      host_(host) {}

void PartitionCache::begin_call(cudaStream_t callers, Queue queue) {
  gpu.use_stream(callers, queue);
  kept.begin_call(budget_bytes_);
}

// The application may have taken memory since the budget was set, and the call needs some too.
std::uint64_t PartitionCache::usable_room() const {
  const std::uint64_t unpinned = kept.bytes() - std::min(kept.bytes(), kept.budget() - kept.room());
  return std::min(kept.room(), (gpu.free_bytes() + unpinned) / 4 * 3);
}

std::vector<PlacedArray> PartitionCache::place(std::span<const SealedArray> arrays,
                                               Overflow overflow, std::uint64_t spare_bytes) {
  std::vector<PlacedArray> placed(arrays.size());
  std::uint64_t missing = 0;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    placed[i].sealed = arrays[i].bytes;
    if (arrays[i].bytes->bytes() == 0)
      placed[i].where = PlacedArray::kDevice;
    else if (!find_in(kept, PlacedArray::kDevice, placed[i]))
      missing += arrays[i].bytes->bytes();
  }
  if (missing == 0) return placed;

  std::uint64_t room = usable_room();
  room -= std::min(room, spare_bytes);
  if (overflow == Overflow::kAllToHost && missing > room) room = 0;

  std::vector<std::size_t> fresh;
  std::vector<std::size_t> left_over;
  std::uint64_t device_bytes_added = 0;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (placed[i].where == PlacedArray::kDevice) continue;
    const std::uint64_t bytes = arrays[i].bytes->bytes();
    if (device_bytes_added + bytes <= room &&
        kept.make_room(device_bytes_added + bytes + spare_bytes) &&
        allocate_into(placed[i], PlacedArray::kDevice,
                      [&](std::uint64_t size) { return device_bytes(gpu, size); })) {
      device_bytes_added += bytes;
      fresh.push_back(i);
    } else if (overflow == Overflow::kUncached ||
               !find_in(host_, PlacedArray::kPinnedHost, placed[i])) {
      left_over.push_back(i);
    }
  }
  const std::size_t cached_on_device = fresh.size();
  place_left_over(placed, left_over, overflow, fresh);

  std::vector<Uploader::Transfer> transfers;
  for (const std::size_t i : fresh) {
    const bool to_host = placed[i].where == PlacedArray::kPinnedHost;
    transfers.push_back({.from = placed[i].sealed,
                         .to = const_cast<std::byte*>(placed[i].data),
                         .to_host = to_host});
    stats.bytes_uploaded += to_host ? 0 : placed[i].sealed->bytes();
  }
  uploader.copy(transfers);
  // Only now, since an array may turn out to be damaged.
  fresh.resize(overflow == Overflow::kUncached ? cached_on_device : fresh.size());
  for (const std::size_t i : fresh) {
    (placed[i].where == PlacedArray::kDevice ? kept : host_)
        .insert(key_for(Derived::kNothing, placed[i].sealed),
                std::const_pointer_cast<void>(placed[i].pin), placed[i].sealed->bytes(),
                arrays[i].origin);
  }
  return placed;
}

void PartitionCache::place_left_over(std::span<PlacedArray> placed,
                                     std::span<const std::size_t> left_over, Overflow overflow,
                                     std::vector<std::size_t>& fresh) {
  std::uint64_t wanted = 0;
  for (const std::size_t i : left_over) wanted += placed[i].sealed->bytes();
  std::uint64_t added = 0;
  for (const std::size_t i : left_over) {
    PlacedArray& array = placed[i];
    if (overflow == Overflow::kUncached) {
      array.pin = device_bytes(gpu, array.sealed->bytes());
      array.data = static_cast<const std::byte*>(array.pin.get());
      array.where = PlacedArray::kDevice;
    } else if (!host_.make_room(overflow == Overflow::kStream ? added + array.sealed->bytes()
                                                              : wanted) ||
               !allocate_into(array, PlacedArray::kPinnedHost, allocate_pinned)) {
      if (overflow == Overflow::kStream) return;
      fail(ErrorCode::kOutOfMemory,
           "{} do not fit the GPU's cache of {}, nor the {} that may be pinned on the host, which "
           "is "
           "half the memory budget: raise either, or choose cpu",
           format_bytes(wanted), format_bytes(kept.budget()), format_bytes(host_.budget()));
    }
    added += array.sealed->bytes();
    fresh.push_back(i);
  }
}

}  // namespace edgeloam::query
