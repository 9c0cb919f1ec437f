#pragma once

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "storage/graph/row_format.h"

namespace edgeloam::query {

/// Puts stored rows where they are delivered.
class RowCopier {
 public:
  /// Unless it `widens`, rows stay as they are stored.
  explicit RowCopier(const storage::RowFormat& format, bool widens = true)
      : widen_(widens ? format.widener() : nullptr),
        width_(format.width()),
        stored_bytes_(format.stored_bytes()),
        row_bytes_(widens ? format.delivered_bytes() : stored_bytes_) {}

  std::size_t row_bytes() const { return row_bytes_; }
  /// So many that a task takes about a tenth of a millisecond.
  std::size_t rows_per_task() const {
    return (1 << 20) / std::max<std::size_t>(row_bytes_, 64) + 1;
  }

  void copy(const std::byte* stored, std::byte* into) const {
    widen_ != nullptr ? widen_(stored, width_, into) : (void)std::memcpy(into, stored, row_bytes_);
  }

  /// Copies the row at source(i) to place(i) in `all`, for each i in order, and passes over one
  /// that is null.
  template <class Source, class Place>
  void copy_each(std::size_t count, std::span<std::byte> all, Source source, Place place) const {
    constexpr std::size_t kBeyondTheCache = 8 << 20;
    const auto run = [&](auto copy_one) {
      prefetching(count, all.data(), source, place, copy_one);
    };
    if (widen_ != nullptr)
      return run([&](const std::byte* from, std::byte* to) { widen_(from, width_, to); });
    if (all.size() >= kBeyondTheCache &&
        (row_bytes_ | reinterpret_cast<std::uintptr_t>(all.data())) % kStreamedBytes == 0) {
      run([bytes = row_bytes_](const std::byte* from, std::byte* to) { stream(from, to, bytes); });
      return hwy::FlushStream();
    }
    // A fixed size makes the copy of a narrow row one instruction.
    if (row_bytes_ == 4)
      return run([](const std::byte* from, std::byte* to) { std::memcpy(to, from, 4); });
    if (row_bytes_ == 8)
      return run([](const std::byte* from, std::byte* to) { std::memcpy(to, from, 8); });
    run([&](const std::byte* from, std::byte* to) { std::memcpy(to, from, row_bytes_); });
  }

 private:
  static constexpr std::size_t kStreamedBytes = 16;

  // Writes past the cache, which spares reading the lines that it replaces.
  static void stream(const std::byte* from, std::byte* into, std::size_t bytes) {
#ifdef __SSE2__
    for (std::size_t at = 0; at < bytes; at += kStreamedBytes) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(into + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
    }
#else
    std::memcpy(into, from, bytes);
#endif
  }

  // Each kind of copy gets a function of its own, which measured a little faster.
  template <class Source, class Place, class Copy>
  [[gnu::noinline]] void prefetching(std::size_t count, std::byte* all, Source source, Place place,
                                     Copy copy_one) const {
    constexpr std::size_t kRing = 32;
    constexpr std::size_t kLineBytes = 64;
    const std::size_t bytes = row_bytes_;
    const std::size_t fetched = std::min<std::size_t>(stored_bytes_, 1024);
    const std::size_t ahead = std::clamp<std::size_t>(4096 / stored_bytes_, 2, kRing - 1);
    std::array<const std::byte*, kRing> sources{};
    for (std::size_t i = 0; i < count + ahead; ++i) {
      if (const std::byte* next = i < count ? sources[i % kRing] = source(i) : nullptr) {
        for (std::size_t at = 0; at < fetched; at += kLineBytes) __builtin_prefetch(next + at);
        __builtin_prefetch(next + fetched - 1);
      }
      if (const std::byte* from = i >= ahead ? sources[(i - ahead) % kRing] : nullptr)
        copy_one(from, all + place(i - ahead) * bytes);
    }
  }

  storage::RowFormat::Widen widen_;
  std::size_t width_;
  std::size_t stored_bytes_;
  std::size_t row_bytes_;
};

}  // namespace edgeloam::query
