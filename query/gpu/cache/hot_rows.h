#pragma once

#include <cstddef>
#include <cstdint>

#include "query/gpu/cuda/device_array.h"

namespace edgeloam::query {

/// A column's pieces, wherever they are.
struct SealedRows {
  constexpr const std::byte* row(std::uint64_t number) const {
    return pieces[number >> piece_bits] +
           (number & ((std::uint64_t{1} << piece_bits) - 1)) * row_bytes;
  }

  const std::byte* const* pieces;
  std::uint64_t count;
  std::uint32_t row_bytes;
  std::uint32_t piece_bits;
};

/// Copies on the GPU of the sealed rows that were gathered most often. It chooses them again each
/// time that the number of rows gathered has doubled, and from 16 times its size on at that pace.
class HotRows {
 public:
  static constexpr std::uint32_t kCold = UINT32_MAX;
  /// For each row of the column, hot or not.
  static constexpr std::uint64_t kBytesPerRow = 8;

  struct View {
    std::uint32_t* uses = nullptr;
    const std::uint32_t* slots = nullptr;  ///< By row, as is the one before.
    const std::byte* values = nullptr;
  };

  /// Requires fewer than 2^32 rows.
  HotRows(const GpuContext& gpu, const SealedRows& sealed, std::uint64_t capacity);

  std::uint64_t bytes() const { return uses_.bytes() + slots_.bytes() + values_.bytes(); }
  View view() const {
    return {.uses = uses_.data(), .slots = slots_.data(), .values = values_.data()};
  }
  void after_gathering(std::uint64_t rows, const SealedRows& sealed);

 private:
  std::uint64_t capacity_;
  DeviceArray<std::uint32_t> uses_;
  DeviceArray<std::uint32_t> slots_;
  DeviceArray<std::byte> values_;
  std::uint64_t gathered_ = 0;
  std::uint64_t next_choice_;
};

}  // namespace edgeloam::query
