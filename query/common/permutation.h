#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "query/common/draw.h"
#include "storage/runtime/call_context.h"

namespace edgeloam::query {

/// Fisher and Yates' shuffle on our own draws, since std::shuffle differs between libraries.
/// Requires a size of 32 bits.
inline std::vector<std::uint32_t> permutation(std::size_t size, Draws draws) {
  std::vector<std::uint32_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (auto left = static_cast<std::uint32_t>(size); left > 1; --left) {
    if (left % 4096 == 0) check_cancelled();
    std::swap(order[left - 1], order[draws.below(left)]);
  }
  return order;
}

}  // namespace edgeloam::query
