// GPU memory for the workers that use CUDA themselves.
#pragma once

#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <cstddef>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <vector>

namespace edgeloam::bench {

inline void check(cudaError_t status,
                  std::source_location where = std::source_location::current()) {
  if (status != cudaSuccess) {
    throw std::runtime_error(fmt::format("{} (line {})", cudaGetErrorString(status), where.line()));
  }
}

inline std::shared_ptr<void> allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return {memory, cudaFree};
}

template <typename T>
std::shared_ptr<void> upload(const std::vector<T>& values) {
  auto memory = allocate(values.size() * sizeof(T));
  check(cudaMemcpy(memory.get(), values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

template <typename T>
std::vector<T> download(const void* memory, std::size_t size) {
  std::vector<T> values(size);
  check(cudaMemcpy(values.data(), memory, size * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

}  // namespace edgeloam::bench
