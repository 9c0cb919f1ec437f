#include "query/gpu/cache/copy_rows.h"

#include <cuda_fp16.h>

#include <cstring>

#include <array>
#include "query/gpu/cuda/primitives.h"

namespace edgeloam::query {
namespace {

__device__ std::uint32_t widened_bits(ValueType stored_as, const std::byte* row, std::size_t at) {
  if (stored_as == ValueType::kInt8) {
    float scale = 0;
    memcpy(&scale, row, sizeof scale);  // rows of an odd width are not aligned
    return __float_as_uint(scale * static_cast<std::int8_t>(row[sizeof scale + at]));
  }
  const std::uint32_t half = reinterpret_cast<const std::uint16_t*>(row)[at];
  if (stored_as == ValueType::kBfloat16) return half << 16;
  // The GPU's own conversion gives every NaN the same bits.
  if ((half & 0x7C00) == 0x7C00) return (half & 0x8000) << 16 | 0x7F80'0000 | (half & 0x3FF) << 13;
  return __float_as_uint(__half2float(__ushort_as_half(half)));
}

void widen_rows(const DeviceArray<const std::byte*>& addresses, const storage::RowFormat& format,
                std::byte* into) {
  for_each(
      addresses.gpu(), addresses.size() * format.width(),
      [=, rows = addresses.data(), width = format.width(), stored_as = *format.stored_as(),
       is_aligned = reinterpret_cast<std::uintptr_t>(into) % 4 == 0] __device__(std::size_t i) {
        const std::uint32_t bits = widened_bits(stored_as, rows[i / width], i % width);
        is_aligned ? (void)(reinterpret_cast<std::uint32_t*>(into)[i] = bits)
                   : (void)memcpy(into + i * sizeof bits, &bits, sizeof bits);
      });
}

template <class Unit>
void copy_units(const DeviceArray<const std::byte*>& addresses, std::uint32_t row_bytes,
                std::byte* into, RowsLie where) {
  const GpuContext& gpu = addresses.gpu();
  const std::uint32_t units = row_bytes / sizeof(Unit);
  // A thread has several loads going, which it takes to fill the memory's bandwidth.
  constexpr std::size_t kAtOnce = 4;
  const std::size_t step = divide_up(addresses.size(), kAtOnce);
  const auto copy = [=, rows = addresses.data(), count = addresses.size(),
                     out = reinterpret_cast<Unit*>(into)] __device__(std::size_t thread) {
    const std::size_t first = thread / units;
    std::array<Unit, kAtOnce> values;
    for (std::size_t i = 0; i < kAtOnce; ++i) {
      if (first + i * step < count)
        values[i] = reinterpret_cast<const Unit*>(rows[first + i * step])[thread - first * units];
    }
    for (std::size_t i = 0; i < kAtOnce; ++i) {
      if (first + i * step < count) out[thread + i * step * units] = values[i];
    }
  };
  // This many bytes in flight fill the link. More threads would only keep a model waiting.
  constexpr std::size_t kBytesInFlight = 1 << 20;
  const auto few = std::min<unsigned>(kBytesInFlight / (kFewThreads * kAtOnce * sizeof(Unit)),
                                      gpu.multiprocessors());
  where == RowsLie::kOnDevice ? for_each(gpu, step * units, copy)
                              : for_each_on(gpu, few, step * units, copy);
}

void widen_adjacent(const DeviceArray<std::byte>& narrow, const storage::RowFormat& format,
                    std::byte* into) {
  const DeviceArray<const std::byte*> addresses(narrow.gpu(),
                                                narrow.size() / format.stored_bytes());
  for_each(narrow.gpu(), addresses.size(),
           [first = narrow.data(), bytes = format.stored_bytes(),
            out = addresses.data()] __device__(std::size_t i) { out[i] = first + i * bytes; });
  widen_rows(addresses, format, into);
}

}  // namespace

void copy_rows(const DeviceArray<const std::byte*>& addresses, std::uint32_t row_bytes,
               std::byte* into, RowsLie where) {
  const std::uint64_t bits = row_bytes | reinterpret_cast<std::uint64_t>(into);
  (bits % 16 == 0  ? copy_units<uint4>
   : bits % 8 == 0 ? copy_units<std::uint64_t>
   : bits % 4 == 0 ? copy_units<std::uint32_t>
                   : copy_units<std::byte>)(addresses, row_bytes, into, where);
}

void deliver_rows(const DeviceArray<const std::byte*>& addresses, const storage::RowFormat& format,
                  std::byte* into, RowsLie where) {
  if (!format.stored_as()) return copy_rows(addresses, format.stored_bytes(), into, where);
  if (where == RowsLie::kOnDevice) return widen_rows(addresses, format, into);
  // Widening reads a value at a time, which is slow over the link.
  const DeviceArray<std::byte> narrow(addresses.gpu(), addresses.size() * format.stored_bytes());
  copy_rows(addresses, format.stored_bytes(), narrow.data(), where);
  widen_adjacent(narrow, format, into);
}

void upload_rows(const GpuContext& gpu, const storage::RowFormat& format,
                 std::span<const std::byte> stored, std::byte* into) {
  if (!format.stored_as()) return gpu.copy(into, stored.data(), stored.size());
  const DeviceArray<std::byte> narrow(gpu, stored.size());
  gpu.copy(narrow.data(), stored.data(), stored.size());
  widen_adjacent(narrow, format, into);
}

}  // namespace edgeloam::query
