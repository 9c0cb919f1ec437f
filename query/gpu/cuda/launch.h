// The two ways in which kernels start. For .cu files.
#pragma once

#include <cooperative_groups.h>

#include <cstddef>

#include "query/gpu/cuda/context.h"
#include "storage/base/arithmetic.h"

namespace edgeloam::query {

inline constexpr unsigned kEachThreads = 256;

template <class Work>
__global__ __launch_bounds__(kEachThreads) void each_index(std::size_t count, Work work) {
  const std::size_t index = std::size_t{blockIdx.x} * kEachThreads + threadIdx.x;
  if (index < count) work(index);
}

/// Queues work(index) on a thread for each index below `count`.
template <class Work>
void for_each(const GpuContext& gpu, std::size_t count, Work work) {
  if (count == 0) return;
  const auto blocks = static_cast<unsigned>(divide_up(count, kEachThreads));
  gpu.attempt("start a kernel", [&] {
    each_index<<<blocks, kEachThreads, 0, gpu.stream()>>>(count, work);
    return cudaGetLastError();
  });
}

inline constexpr unsigned kFewThreads = 1024;

template <class Work>
__global__ __launch_bounds__(kFewThreads) void each_index_in_turn(std::size_t count, Work work) {
  for (std::size_t index = std::size_t{blockIdx.x} * kFewThreads + threadIdx.x; index < count;
       index += std::size_t{gridDim.x} * kFewThreads)
    work(index);
}

/// The same on at most that many multiprocessors, which leaves the others to a model.
template <class Work>
void for_each_on(const GpuContext& gpu, unsigned multiprocessors, std::size_t count, Work work) {
  if (count == 0) return;
  gpu.attempt("start a kernel", [&] {
    each_index_in_turn<<<multiprocessors, kFewThreads, 0, gpu.stream()>>>(count, work);
    return cudaGetLastError();
  });
}

/// Queues blocks that all run at once, so that they may call sync_grid().
template <class Arguments>
void launch_together(const GpuContext& gpu, void (*kernel)(Arguments), unsigned blocks,
                     unsigned threads, std::size_t shared_bytes, Arguments arguments) {
  cudaStream_t stream = gpu.stream();
  void* address = &arguments;
  const auto most_shared = static_cast<int>(gpu.shared_bytes_per_block());
  gpu.attempt("load a kernel", [&] {
    return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared);
  });
  gpu.attempt("start a kernel", [&] {
    return cudaLaunchCooperativeKernel(kernel, blocks, threads, &address, shared_bytes, stream);
  });
}

inline __device__ void sync_grid() { cooperative_groups::this_grid().sync(); }

template <class T>
__device__ T& shared_memory() {
  extern __shared__ uint4 block_memory[];  // NOLINT(*-avoid-c-arrays)
  return *reinterpret_cast<T*>(block_memory);
}

}  // namespace edgeloam::query
