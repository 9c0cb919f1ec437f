#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

#include "storage/base/arithmetic.h"

namespace edgeloam {

/// What reading one byte of a mapped file can make resident.
inline constexpr std::uint64_t kMappedPageBytes = 2 << 20;

/// Rounds a size up to whole huge pages, unless it is far less than one. Drives transfer to those
/// several times as fast, and random accesses miss the TLB less.
constexpr std::uint64_t in_huge_pages(std::uint64_t bytes) {
  return bytes < kMappedPageBytes / 4 ? bytes : round_up(bytes, kMappedPageBytes);
}

/// Owns a range of address space. Large ones ask for huge pages: our accesses are random, and on
/// 4 KiB pages nearly each would miss the TLB.
class Mapping {
 public:
  Mapping() = default;
  /// Zero-filled memory that costs nothing until it is touched.
  static Mapping zeroed(std::size_t bytes, bool huge_pages = true);
  /// Part of an open file, read-only. Throws std::system_error.
  static Mapping of_file(int descriptor, std::size_t offset, std::size_t bytes);

  std::byte* data() const { return memory_.get() + skipped_; }

  /// For one that is zeroed(). It keeps its pages, and may move.
  void resize(std::size_t bytes);
  /// Requires a mapping of a file.
  void release_pages() const;

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(std::byte* memory) const;
  };
  std::unique_ptr<std::byte, Unmap> memory_{nullptr, Unmap{0}};
  std::size_t skipped_ = 0;  // the system's pages may be larger than ours
};

/// For memory from the heap that is about to be filled, whose page faults would take longer than
/// that.
void prefer_huge_pages(void* memory, std::size_t bytes);
/// Maps the whole pages within it now. A kernel before 5.14 leaves that to their first use.
void fault_in(void* memory, std::size_t bytes);

/// For memory from the heap that is about to be freed. The heap would keep it resident for this
/// thread, though the budget has given its room to another.
void discard_pages(void* memory, std::size_t bytes);
template <class... Arrays>
void discard(Arrays&... arrays) {
  (discard_pages(arrays.data(), arrays.capacity() * sizeof arrays[0]), ...);
}

/// A fixed number of zeroed values in a Mapping.
template <class T>
  requires std::is_trivially_copyable_v<T>
class LargeArray {
 public:
  LargeArray() = default;
  explicit LargeArray(std::size_t size, bool huge_pages = true)
      : mapping_(Mapping::zeroed(size * sizeof(T), huge_pages)), size_(size) {}

  T* data() const { return reinterpret_cast<T*>(mapping_.data()); }
  std::size_t size() const { return size_; }
  std::span<T> span() const { return {data(), size_}; }
  T& operator[](std::size_t i) const { return data()[i]; }

 private:
  Mapping mapping_;
  std::size_t size_ = 0;
};

}  // namespace edgeloam
