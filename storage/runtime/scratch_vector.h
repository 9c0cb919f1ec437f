#pragma once

#include <memory_resource>
#include <new>
#include <vector>

#include "storage/base/mapping.h"
#include "storage/runtime/call_context.h"

namespace edgeloam {

template <class T>
struct UnfilledAllocator {
  // NOLINTBEGIN(readability-identifier-naming): the standard's
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  // NOLINTEND(readability-identifier-naming)

  T* allocate(std::size_t count) {
    return static_cast<T*>(memory->allocate(count * sizeof(T), alignof(T)));
  }
  void deallocate(T* values, std::size_t count) {
    memory->deallocate(values, count * sizeof(T), alignof(T));
  }
  void construct(T* at) noexcept { ::new (static_cast<void*>(at)) T; }
  bool operator==(const UnfilledAllocator&) const = default;

  std::pmr::memory_resource* memory = std::pmr::new_delete_resource();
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
  constexpr std::size_t kStep = (1 << 20) / sizeof(T);  // fresh pages are slow to fill
  for (; values.size() + kStep < size; check_cancelled()) values.resize(values.size() + kStep);
  values.resize(size);
}

/// Empties one of many vectors, of which only a small one keeps its memory.
template <class T>
void clear_and_trim(std::vector<T>& values) {
  constexpr std::size_t kKeptBytes = 256;
  values.capacity() * sizeof(T) > kKeptBytes ? std::vector<T>().swap(values) : values.clear();
}

}  // namespace edgeloam
