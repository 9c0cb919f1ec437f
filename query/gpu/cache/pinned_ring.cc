#include "query/gpu/cache/pinned_ring.h"

#include <map>
#include <mutex>

#include "query/gpu/cuda/context.h"

namespace edgeloam::query {
namespace {

struct IdleBlocks {
  std::mutex mutex;
  std::multimap<std::size_t, CudaOwned<void*>> by_size;
};

}  // namespace

HostAllocator pinned_ring(int gpu) {
  return [gpu, idle = std::make_shared<IdleBlocks>()](std::size_t bytes) {
    constexpr std::size_t kLeastBytes = 64 << 10;
    std::unique_lock lock(idle->mutex);
    const auto fit = idle->by_size.lower_bound(bytes);
    const bool fits = fit != idle->by_size.end() && fit->first <= 2 * bytes + kLeastBytes;
    // One that has proved a little too small makes way, or ever more would gather.
    const bool is_outgrown =
        !fits && fit != idle->by_size.begin() && std::prev(fit)->first > bytes / 2;
    auto block = fits          ? idle->by_size.extract(fit)
                 : is_outgrown ? idle->by_size.extract(std::prev(fit))
                               : decltype(idle->by_size)::node_type();
    lock.unlock();
    const std::size_t size = fits ? block.key() : bytes + bytes / 4 + kLeastBytes;
    void* memory = nullptr;
    if (fits) {
      memory = block.mapped().release();
    } else {
      block = {};
      const DeviceRestorer restorer;
      check_cuda(cudaSetDevice(gpu), "be selected");
      memory = allocate_pinned(size).release();
    }
    return std::shared_ptr<std::byte>(static_cast<std::byte*>(memory), [idle, size](void* dropped) {
      const std::scoped_lock lock_at_drop(idle->mutex);
      idle->by_size.emplace(size, CudaOwned<void*>(dropped, cudaFreeHost));
    });
  };
}

}  // namespace edgeloam::query
