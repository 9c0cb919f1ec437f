// Owners for CUDA's resources, and the one way in which its calls are checked.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "storage/base/mapping.h"

namespace edgeloam::query {

/// Throws kOutOfMemory or kDeviceFailure: "the GPU could not <action>: <cause>".
void check_cuda(cudaError_t status, std::string_view action);

template <class Handle>
using CudaOwned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

/// These are made on the current GPU.
CudaOwned<cudaStream_t> make_stream(unsigned flags, int priority = 0);
CudaOwned<cudaEvent_t> make_event();
/// Host memory that every GPU can read.
CudaOwned<void*> allocate_pinned(std::size_t bytes);

/// Empty for a GPU that has all that we need.
std::string why_unusable(int index);

/// Puts back the GPU that the application had made current. On a thread of our own it does not,
/// since that would start GPU 0.
class DeviceRestorer {
 public:
  DeviceRestorer() { cudaGetDevice(&previous_); }
  DeviceRestorer(const DeviceRestorer&) = delete;
  DeviceRestorer& operator=(const DeviceRestorer&) = delete;
  ~DeviceRestorer();

 private:
  int previous_ = 0;
};

/// Where work is queued. Its results are freed in the order of the caller's stream either way.
enum class Queue {
  kAfterCaller,
  /// On an urgent stream that waits for no other. It is for work with no input on the GPU.
  kBesideCaller,
};

/// A GPU, the stream that work goes to, and a pool of memory for that work.
class GpuContext {
 public:
  /// `free_memory` is called when a call runs out of memory.
  GpuContext(int index, std::function<void()> free_memory);

  int index() const { return index_; }
  std::uint32_t multiprocessors() const { return multiprocessors_; }
  std::uint32_t shared_bytes_per_block() const { return shared_bytes_per_block_; }

  /// Also makes the GPU current, so that whatever is queued goes to the right one.
  cudaStream_t stream() const;
  /// Null stands for its own, which waits for CUDA's default stream.
  void use_stream(cudaStream_t callers, Queue queue = Queue::kAfterCaller) {
    callers_ = callers;
    queue_ = queue;
  }
  cudaStream_t callers_stream() const { return callers_; }
  void synchronize() const;

  /// Checks a call that may need memory, as even a kernel's first launch does. Where there is none,
  /// it frees what it can and makes the call again.
  template <class Call>
  void attempt(std::string_view action, Call call) const {
    cudaError_t status = call();
    if (status == cudaErrorMemoryAllocation) {
      free_all();
      status = call();
    }
    if (status == cudaErrorMemoryAllocation) fail_out_of_memory(action);
    check_cuda(status, action);
  }

  /// In the order of the stream.
  void* allocate(std::size_t bytes) const;
  /// Outside the pool, for cudaFree. It is ready on any stream.
  void* allocate_lasting(std::size_t bytes) const;
  /// From any memory to any other. It is done with pageable memory when it returns.
  void copy(void* to, const void* from, std::size_t bytes) const;
  /// Waits for the stream. It goes through pinned memory, which is faster than CUDA's own way, and
  /// spares filling the vector first.
  template <class T>
  void download(const T* from, std::size_t count, std::vector<T>& into) const {
    into.clear();
    into.reserve(count);
    prefer_huge_pages(into.data(), count * sizeof(T));
    append(from, count, into);
  }
  template <class T>
  void append(const T* from, std::size_t count, std::vector<T>& into) const {
    download_slices(reinterpret_cast<const std::byte*>(from), count * sizeof(T),
                    kSliceBytes / sizeof(T) * sizeof(T), [&](const void* slice, std::size_t bytes) {
                      const std::span values(static_cast<const T*>(slice), bytes / sizeof(T));
                      into.insert(into.end(), values.begin(), values.end());
                    });
  }
  /// Pinned words that a kernel may use in place, which spares a copy each way. They are valid
  /// until the next download. Requires at most 2^17.
  std::span<std::uint64_t> mailbox(std::size_t count) const {
    return {static_cast<std::uint64_t*>(slices_.get()), count};
  }
  std::uint64_t free_bytes() const;
  /// Lets another GPU copy to and from this one's memory directly, where they have a link for that.
  void open_to(int peer) const;

 private:
  static constexpr std::size_t kSliceBytes = 512 << 10;

  void download_slices(const std::byte* from, std::size_t bytes, std::size_t slice_bytes,
                       const std::function<void(const void*, std::size_t)>& take) const;
  void free_all() const;
  [[noreturn]] void fail_out_of_memory(std::string_view action) const;

  int index_;
  std::function<void()> free_memory_;
  std::uint32_t multiprocessors_ = 0;
  std::uint32_t shared_bytes_per_block_ = 0;
  CudaOwned<cudaStream_t> own_{nullptr, cudaStreamDestroy};
  CudaOwned<cudaStream_t> beside_{nullptr, cudaStreamDestroy};
  CudaOwned<cudaMemPool_t> pool_{nullptr, nullptr};
  CudaOwned<void*> slices_{nullptr, cudaFreeHost};  // two
  cudaStream_t callers_ = nullptr;
  Queue queue_ = Queue::kAfterCaller;
};

}  // namespace edgeloam::query
