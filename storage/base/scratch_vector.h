#pragma once

#include <memory>
#include <new>
#include <vector>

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

}  // namespace edgeloam
