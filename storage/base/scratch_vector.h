#pragma once

#include <memory>
#include <new>
#include <vector>

#include "storage/base/mapping.h"

namespace edgeloam {

template <class T>
struct UnfilledAllocator : std::allocator<T> {
  template <class U>
  void construct(U* at) noexcept {
    ::new (static_cast<void*>(at)) U;
  }
};

/// A vector whose resize() does not zero the new values, for buffers that are about to be written.
template <class T>
using ScratchVector = std::vector<T, UnfilledAllocator<T>>;

/// For a result that is written again and again at about one size: with some room to spare it is
/// allocated once, and its old values are not copied.
template <class T>
void resize_to_overwrite(std::vector<T>& values, std::size_t size) {
  if (size > values.capacity()) {
    values = std::vector<T>();
    values.reserve(size + size / 4);
    prefer_huge_pages(values.data(), size * sizeof(T));
  }
  values.resize(size);
}

/// Empties one of many vectors, of which only a small one keeps its memory.
template <class T>
void clear_and_trim(std::vector<T>& values) {
  constexpr std::size_t kKeptBytes = 256;
  values.capacity() * sizeof(T) > kKeptBytes ? std::vector<T>().swap(values) : values.clear();
}

}  // namespace edgeloam
