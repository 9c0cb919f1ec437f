#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "storage/base/mapping.h"
#include "storage/format/page.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

namespace records {
class Extent;
class SegmentFile;
}  // namespace records

/// A sealed file. It is opened and mapped at its first use, so that opening a store costs little
/// whatever its size. Safe from many threads.
class Segment {
 public:
  Segment(Path path, const records::SegmentFile& record);

  std::int64_t id() const { return id_; }
  const Path& path() const { return path_; }
  std::uint64_t pages() const { return pages_; }
  std::uint64_t file_bytes() const { return pages_ * (kPageBytes + sizeof(std::uint32_t)); }

  /// The CRC32C of each page. The table itself has been checked.
  std::span<const std::uint32_t> checksums() const;
  /// The mapped page, once it has passed its checksum.
  const std::byte* read_page(std::uint64_t page) const;
  [[noreturn]] void fail_page(std::uint64_t page) const;
  /// Takes its pages out of this process's resident memory. They come back when they are read.
  void release_pages() const;

 private:
  const std::byte* mapped() const;

  Path path_;
  std::int64_t id_;
  std::uint64_t pages_;
  std::uint32_t table_checksum_;

  mutable std::mutex mutex_;
  mutable Mapping mapping_;
  mutable std::atomic<const std::byte*> mapped_ = nullptr;
};

/// An extent of a segment, of which each page is checked the first time that it is asked for.
class CheckedBytes {
 public:
  /// The segment must outlive this.
  CheckedBytes(const Segment& segment, const records::Extent& extent);

  std::uint64_t bytes() const { return bytes_; }
  std::uint64_t bytes_checked() const { return pages_checked_ * kPageBytes; }

  /// Valid up to the end of its page. Requires offset < bytes().
  const std::byte* address(std::uint64_t offset) const {
    const std::uint64_t page = offset / kPageBytes;
    if ((checked_[page / 64].load(std::memory_order_acquire) >> (page % 64) & 1) == 0)
        [[unlikely]] {
      check(page);
    }
    return start_.load(std::memory_order_relaxed) + offset;
  }

  std::span<const std::byte> range(std::uint64_t offset, std::uint64_t count) const;

 private:
  void check(std::uint64_t page) const;

  mutable std::vector<std::atomic<std::uint64_t>> checked_;  // a bit for each page
  mutable std::atomic<const std::byte*> start_ = nullptr;    // set before any of those bits
  mutable std::atomic<std::uint64_t> pages_checked_ = 0;
  const Segment& segment_;
  std::uint64_t first_page_;
  std::uint64_t bytes_;
};

template <class T>
class CheckedArray : private CheckedBytes {
  static_assert(kPageBytes % sizeof(T) == 0, "a value must not span pages");

 public:
  using CheckedBytes::bytes_checked;
  using CheckedBytes::CheckedBytes;

  std::uint64_t size() const { return bytes() / sizeof(T); }
  const T& operator[](std::uint64_t i) const {
    return *reinterpret_cast<const T*>(address(i * sizeof(T)));
  }
  std::span<const T> slice(std::uint64_t first, std::uint64_t count) const {
    return {reinterpret_cast<const T*>(range(first * sizeof(T), count * sizeof(T)).data()), count};
  }
  std::span<const T> all() const { return slice(0, size()); }
};

}  // namespace edgeloam::storage
