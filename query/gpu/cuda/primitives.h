// The steps of which the GPU's algorithms are made. For .cu files.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "query/gpu/cuda/device_array.h"
#include "query/gpu/cuda/launch.h"

namespace edgeloam::query {

using Keys = DeviceArray<std::uint64_t>;

/// Stable, by `bits` of each key from `first_bit` on.
void sort_keys(Keys& keys, unsigned first_bit, unsigned bits);
/// The same, with a value that goes with each.
void sort_pairs(Keys& keys, DeviceArray<float>& values, unsigned first_bit, unsigned bits);
/// Replaces each by the sum of those before it.
void sum_before(const Keys& values);

/// Keys that are sorted by their high half often carry an index in their low one.
constexpr std::uint64_t halves(std::uint64_t high, std::uint64_t low) { return high << 32 | low; }
constexpr std::uint32_t high_half(std::uint64_t key) { return key >> 32; }
constexpr std::uint32_t low_half(std::uint64_t key) { return static_cast<std::uint32_t>(key); }

/// The first index from `low` up to `high` for which `comes_first` is false, or else `high`.
template <class Index, class ComesFirst>
__device__ Index first_not(Index low, Index high, ComesFirst comes_first) {
  while (low < high) {
    const Index middle = low + (high - low) / 2;
    comes_first(middle) ? low = middle + 1 : high = middle;
  }
  return low;
}

/// The last of `count` rising starts that is at most the value. Requires that the first is.
template <class T>
__device__ std::uint32_t range_with(const T* starts, std::uint32_t count, std::uint64_t value) {
  return first_not(1U, count, [&](std::uint32_t i) { return starts[i] <= value; }) - 1;
}

/// CUDA's intrinsics take its own name for a word of 64 bits.
template <class Word>
__device__ auto* cuda_word(Word* word) {
  return reinterpret_cast<std::conditional_t<sizeof(Word) == 8, unsigned long long, Word>*>(word);
}

inline __device__ void add_to(std::uint64_t* sum, std::uint64_t units) {
  atomicAdd(cuda_word(sum), units);
}

/// For sorted keys: where each high half from 0 to `groups` starts.
Keys group_starts(const Keys& sorted, std::size_t groups);
/// The values at up to 2^17 places. Waits for the stream.
std::vector<std::uint64_t> pick(const Keys& values, const std::vector<std::uint64_t>& places);
inline std::uint64_t last_of(const Keys& values) { return pick(values, {values.size() - 1})[0]; }

}  // namespace edgeloam::query
