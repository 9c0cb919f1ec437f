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

/// A sealed file. It is first opened at its first use, so that opening a store costs little
/// whatever its size. Safe from many threads.
class Segment {
 public:
  Segment(Location file, const records::SegmentFile& record);

  std::int64_t id() const { return id_; }
  const Path& path() const { return file_.path(); }
  Location folder() const { return file_.parent(); }
  std::uint32_t table_checksum() const { return table_checksum_; }
  std::uint64_t pages() const { return pages_; }
  std::uint64_t file_bytes() const { return pages_ * (kPageBytes + sizeof(std::uint32_t)); }

  /// Throws kCorruption unless the file is there, with the right size.
  File open() const;
  /// The CRC32C of each page. The table itself has been checked.
  std::span<const std::uint32_t> checksums() const;
  /// Throws kCorruption unless these are the pages from `first_page` on.
  void check_pages(std::uint64_t first_page, std::span<const std::byte> bytes) const;
  [[noreturn]] void fail_page(std::uint64_t page) const;

 private:
  Location file_;
  std::int64_t id_;
  std::uint64_t pages_;
  std::uint32_t table_checksum_;

  mutable std::mutex mutex_;
  mutable Mapping table_;
  mutable std::atomic<bool> has_table_ = false;
};

/// An extent of a segment, of which each page is checked the first time that it is asked for. It
/// has a mapping of its own, so that reading it makes no other extent resident.
class CheckedBytes {
 public:
  CheckedBytes() = default;
  /// The segment must outlive this.
  void place(const Segment& segment, const records::Extent& extent);
  /// Stands for bytes that are in no segment, and must outlive it.
  void show(std::span<const std::byte> bytes) {
    bytes_ = bytes.size();
    checked_start_ = bytes.data();
  }
  /// Stands for `original`, of which the checked bytes from `offset` on have been read to `copy`.
  void show_copy(const CheckedBytes& original, std::uint64_t offset, const std::byte* copy);

  const Segment& segment() const { return *segment_; }
  std::uint64_t first_page() const { return first_page_; }
  std::uint64_t bytes() const { return bytes_; }
  std::uint64_t bytes_checked() const { return pages_checked_ * kPageBytes; }

  /// Null unless all that follows needs no more checks.
  const std::byte* address_if_checked(std::uint64_t offset) const {
    const std::byte* start = checked_start_.load(std::memory_order_acquire);
    return start != nullptr ? start + (offset - start_offset_) : nullptr;
  }
  /// Valid up to the end of its page. Requires offset < bytes().
  const std::byte* address(std::uint64_t offset) const {
    const std::byte* start = checked_start_.load(std::memory_order_acquire);
    return (start != nullptr ? start : start_with(offset / kPageBytes)) + (offset - start_offset_);
  }
  std::span<const std::byte> range(std::uint64_t offset, std::uint64_t count) const;

  /// Reads and checks bytes from the start of a page on, and maps none. `into` has room up to the
  /// end of their last page.
  void read(std::uint64_t offset, std::span<std::byte> into) const;

  /// Checks the pages that hold these bytes, though they have been checked before.
  void check_again(std::vector<std::uint64_t> offsets) const;

  /// Takes its pages out of this process's resident memory. They come back when they are read.
  void release_pages() const;

 private:
  const std::byte* start_with(std::uint64_t page) const;
  const std::byte* mapped() const;
  std::uint64_t check(std::uint64_t page) const;

  mutable std::atomic<const std::byte*> checked_start_ = nullptr;
  std::uint64_t start_offset_ = 0;
  std::uint64_t bytes_ = 0;
  const Segment* segment_ = nullptr;
  std::uint64_t first_page_ = 0;
  mutable std::vector<std::atomic<std::uint64_t>> checked_;  // a bit for each page
  mutable std::atomic<std::uint64_t> pages_checked_ = 0;
  mutable std::atomic<bool> was_released_ = false;
  mutable std::atomic<const std::byte*> mapped_ = nullptr;
  mutable std::mutex mutex_;
  mutable Mapping mapping_;
};

template <class T>
class CheckedArray : public CheckedBytes {
  static_assert(kPageBytes % sizeof(T) == 0, "a value must not span pages");

 public:
  std::uint64_t size() const { return bytes() / sizeof(T); }
  const T& operator[](std::uint64_t i) const {
    return *reinterpret_cast<const T*>(address(i * sizeof(T)));
  }
  const T* from_if_checked(std::uint64_t first) const {
    return reinterpret_cast<const T*>(address_if_checked(first * sizeof(T)));
  }
  std::span<const T> slice(std::uint64_t first, std::uint64_t count) const {
    return {reinterpret_cast<const T*>(range(first * sizeof(T), count * sizeof(T)).data()), count};
  }
  std::span<const T> all() const { return slice(0, size()); }
};

}  // namespace edgeloam::storage
