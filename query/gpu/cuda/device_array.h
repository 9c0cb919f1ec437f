#pragma once

#include <edgeloam/gpu.h>

#include <cstddef>
#include <memory>
#include <vector>

#include "query/gpu/cuda/context.h"

namespace edgeloam::query {

/// What is cached takes its memory from the driver, and a call's own work from the pool.
enum class Lifetime { kCall, kCached };

/// Values in a GPU's memory, which are not set at first. The context must outlive it.
template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  DeviceArray(const GpuContext& gpu, std::size_t size, Lifetime lifetime = Lifetime::kCall)
      : memory_(
            static_cast<T*>(lifetime == Lifetime::kCall ? gpu.allocate(size * sizeof(T))
                                                        : gpu.allocate_lasting(size * sizeof(T))),
            Free{&gpu, lifetime}),
        size_(size) {}
  DeviceArray(const GpuContext& gpu, const std::vector<T>& values,
              Lifetime lifetime = Lifetime::kCall)
      : DeviceArray(gpu, values.size(), lifetime) {
    gpu.copy(static_cast<void*>(data()), static_cast<const void*>(values.data()), bytes());
  }

  T* data() const { return memory_.get(); }
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return size_ * sizeof(T); }
  const GpuContext& gpu() const { return *memory_.get_deleter().gpu; }

  /// It keeps its memory.
  void shorten(std::size_t size) { size_ = size; }

  void fill_bytes(int byte) const {
    if (size_ != 0)
      check_cuda(cudaMemsetAsync(data(), byte, bytes(), gpu().stream()), "fill memory");
  }

  /// Waits for the stream.
  std::vector<T> to_host(std::size_t first, std::size_t count) const {
    std::vector<T> values;
    gpu().download(data() + first, count, values);
    return values;
  }
  std::vector<T> to_host() const { return to_host(0, size_); }

  /// From the same GPU or another, whose work on those values must be done.
  void copy_from(std::size_t first, const DeviceArray& from, std::size_t from_first,
                 std::size_t count) const {
    if (count == 0) return;
    check_cuda(cudaMemcpyPeerAsync(data() + first, gpu().index(), from.data() + from_first,
                                   from.gpu().index(), count * sizeof(T), gpu().stream()),
               "copy");
  }

  /// Gives memory of a call to the application, which may keep it for longer than the context.
  GpuMemory hand_over() && {
    const auto free = [index = gpu().index(), stream = gpu().callers_stream()](T* memory) {
      const DeviceRestorer restorer;
      cudaSetDevice(index);
      if (memory != nullptr) cudaFreeAsync(memory, stream);
    };
    return {memory_.release(), free};
  }

 private:
  struct Free {
    void operator()(void* memory) const {
      lifetime == Lifetime::kCall ? cudaFreeAsync(memory, gpu->stream()) : cudaFree(memory);
    }

    const GpuContext* gpu;
    Lifetime lifetime;
  };

  std::unique_ptr<T, Free> memory_{nullptr, Free{nullptr, Lifetime::kCall}};
  std::size_t size_ = 0;
};

template <class T>
DeviceArray<T> zeros(const GpuContext& gpu, std::size_t size, Lifetime lifetime = Lifetime::kCall) {
  DeviceArray<T> array(gpu, size, lifetime);
  array.fill_bytes(0);
  return array;
}

}  // namespace edgeloam::query
