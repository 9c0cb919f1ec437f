#include "query/gpu/cache/widen_rows.h"

#include <cuda_fp16.h>

#include <cstring>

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

}  // namespace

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

}  // namespace edgeloam::query
