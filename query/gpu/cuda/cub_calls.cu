// The primitives that CUB provides. They are slow to compile, so each has one form.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "query/gpu/cuda/primitives.h"

namespace edgeloam::query {
namespace {

// CUB's calls first say how much scratch memory they need.
template <class Call>
void call_cub(const GpuContext& gpu, Call call) {
  std::size_t bytes = 0;
  gpu.attempt("load a kernel", [&] { return call(nullptr, bytes); });
  const DeviceArray<std::byte> scratch(gpu, bytes);
  gpu.attempt("sort or add up", [&] { return call(scratch.data(), bytes); });
}

}  // namespace

void sort_keys(Keys& keys, unsigned first_bit, unsigned bits) {
  if (keys.size() == 0 || bits == 0) return;
  Keys spare(keys.gpu(), keys.size());
  cub::DoubleBuffer<std::uint64_t> both(keys.data(), spare.data());
  call_cub(keys.gpu(), [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, both, keys.size(),
                                          static_cast<int>(first_bit),
                                          static_cast<int>(first_bit + bits), keys.gpu().stream());
  });
  if (both.Current() != keys.data()) keys = std::move(spare);
}

void sort_pairs(Keys& keys, DeviceArray<float>& values, unsigned first_bit, unsigned bits) {
  if (keys.size() == 0 || bits == 0) return;
  Keys spare(keys.gpu(), keys.size());
  DeviceArray<float> spare_values(keys.gpu(), keys.size());
  cub::DoubleBuffer<std::uint64_t> both(keys.data(), spare.data());
  cub::DoubleBuffer<float> both_values(values.data(), spare_values.data());
  call_cub(keys.gpu(), [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, both, both_values, keys.size(),
                                           static_cast<int>(first_bit),
                                           static_cast<int>(first_bit + bits), keys.gpu().stream());
  });
  if (both.Current() != keys.data()) keys = std::move(spare);
  if (both_values.Current() != values.data()) values = std::move(spare_values);
}

void sum_before(const Keys& values) {
  call_cub(values.gpu(), [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, values.data(), values.data(),
                                         values.size(), values.gpu().stream());
  });
}

}  // namespace edgeloam::query
