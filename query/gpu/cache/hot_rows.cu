#include "query/gpu/cache/hot_rows.h"

#include <algorithm>

#include "query/gpu/cache/copy_rows.h"
#include "query/gpu/cuda/primitives.h"

namespace edgeloam::query {
namespace {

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
              values_.data(), RowsLie::kPartlyOnHost);
  } catch (const Error& error) {
    // With no memory to sort in, the rows that were chosen before stay.
    if (error.code() != ErrorCode::kOutOfMemory) throw;
  }
}

}  // namespace edgeloam::query
