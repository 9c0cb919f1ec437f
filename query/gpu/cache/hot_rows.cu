#include "query/gpu/cache/hot_rows.h"

#include <algorithm>

#include "query/gpu/cuda/primitives.h"

namespace edgeloam::query {
namespace {

template <class Unit>
void copy_units(const DeviceArray<const std::byte*>& addresses, std::uint32_t row_bytes,
                std::byte* into) {
  const std::uint32_t units = row_bytes / sizeof(Unit);
  // A thread has several loads going, which it takes to fill the memory's bandwidth.
  constexpr std::size_t kAtOnce = 4;
  const std::size_t step = divide_up(addresses.size(), kAtOnce);
  for_each(addresses.gpu(), step * units,
           [=, rows = addresses.data(), count = addresses.size(),
            out = reinterpret_cast<Unit*>(into)] __device__(std::size_t thread) {
             const std::size_t first = thread / units;
             std::array<Unit, kAtOnce> values;
             for (std::size_t i = 0; i < kAtOnce; ++i) {
               if (first + i * step < count)
                 values[i] =
                     reinterpret_cast<const Unit*>(rows[first + i * step])[thread - first * units];
             }
             for (std::size_t i = 0; i < kAtOnce; ++i) {
               if (first + i * step < count) out[thread + i * step * units] = values[i];
             }
           });
}

// Halving the counts lets the choice follow a change in use.
DeviceArray<const std::byte*> choose_rows(const DeviceArray<std::uint32_t>& uses,
                                          std::uint32_t* slots, SealedRows sealed,
                                          std::uint64_t capacity) {
  const GpuContext& gpu = uses.gpu();
  Keys order(gpu, uses.size());
  DeviceArray<const std::byte*> chosen(gpu, capacity);
  for_each(gpu, uses.size(),
           [counts = uses.data(), keys = order.data()] __device__(std::size_t row) {
             keys[row] = halves(~counts[row], row);
             counts[row] -= counts[row] / 2;
           });
  sort_keys(order, 32, 32);
  for_each(gpu, uses.size(),
           [=, keys = order.data(), addresses = chosen.data()] __device__(std::size_t i) {
             slots[low_half(keys[i])] = i < capacity ? i : HotRows::kCold;
             if (i < capacity) addresses[i] = sealed.row(low_half(keys[i]));
           });
  return chosen;
}

}  // namespace

void copy_rows(const DeviceArray<const std::byte*>& addresses, std::uint32_t row_bytes,
               std::byte* into) {
  const std::uint64_t bits = row_bytes | reinterpret_cast<std::uint64_t>(into);
  (bits % 16 == 0  ? copy_units<uint4>
   : bits % 4 == 0 ? copy_units<std::uint32_t>
                   : copy_units<std::byte>)(addresses, row_bytes, into);
}

HotRows::HotRows(const GpuContext& gpu, const SealedRows& sealed, std::uint64_t capacity)
    : capacity_(capacity),
      uses_(zeros<std::uint32_t>(gpu, sealed.count, Lifetime::kCached)),
      slots_(gpu, sealed.count, Lifetime::kCached),
      values_(gpu, capacity * sealed.row_bytes, Lifetime::kCached),
      next_choice_(capacity) {
  slots_.fill_bytes(0xFF);
}

void HotRows::after_gathering(std::uint64_t rows, const SealedRows& sealed) {
  gathered_ += rows;
  if (gathered_ < next_choice_) return;
  next_choice_ = gathered_ + std::min(gathered_, 16 * capacity_);
  try {
    copy_rows(choose_rows(uses_, slots_.data(), sealed, capacity_), sealed.row_bytes,
              values_.data());
  } catch (const Error& error) {
    // With no memory to sort in, the rows that were chosen before stay.
    if (error.code() != ErrorCode::kOutOfMemory) throw;
  }
}

}  // namespace edgeloam::query
