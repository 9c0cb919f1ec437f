// Owners for CUDA's resources, and the one way in which its calls are checked.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace edgeloam::query {

/// Throws kOutOfMemory or kDeviceFailure: "the GPU could not <action>: <cause>".
void check_cuda(cudaError_t status, std::string_view action);

/// Makes a GPU current, and puts back the one that the application had.
class ScopedDevice {
 public:
  explicit ScopedDevice(int index);
  ScopedDevice(const ScopedDevice&) = delete;
  ScopedDevice& operator=(const ScopedDevice&) = delete;
  ~ScopedDevice();

 private:
  int previous_ = 0;
};

class CudaStream {
 public:
  CudaStream();

  cudaStream_t get() const { return stream_.get(); }
  void synchronize() const;

 private:
  std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> stream_;
};

template <class T>
class DeviceArray {
 public:
  T* data() const { return static_cast<T*>(memory_.get()); }
  std::size_t size() const { return size_; }

  /// Makes room for `size` values. Growing discards the contents.
  void resize(std::size_t size) {
    if (size > capacity_) {
      memory_.reset();
      size_ = capacity_ = 0;
      void* memory = nullptr;
      check_cuda(cudaMalloc(&memory, size * sizeof(T)), "allocate memory");
      memory_.reset(memory);
      capacity_ = size;
    }
    size_ = size;
  }

  void assign_bytes(std::size_t size, int byte, const CudaStream& stream) {
    resize(size);
    if (size == 0) return;
    check_cuda(cudaMemsetAsync(data(), byte, size * sizeof(T), stream.get()), "fill memory");
  }

  /// The values are in pageable memory, so CUDA has taken its copy of them on return.
  void assign(std::span<const T> values, const CudaStream& stream) {
    resize(values.size());
    if (values.empty()) return;
    check_cuda(cudaMemcpyAsync(data(), values.data(), values.size_bytes(), cudaMemcpyHostToDevice,
                               stream.get()),
               "take data");
  }

  /// Waits for the stream.
  void copy_to(std::span<T> values, const CudaStream& stream) const {
    if (values.empty()) return stream.synchronize();
    check_cuda(cudaMemcpyAsync(values.data(), data(), values.size_bytes(), cudaMemcpyDeviceToHost,
                               stream.get()),
               "return data");
    stream.synchronize();
  }

 private:
  std::unique_ptr<void, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace edgeloam::query
