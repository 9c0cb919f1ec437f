#pragma once

#include <algorithm>
#include <cstdint>

#include "storage/base/budget.h"

namespace edgeloam::storage {

/// How an import shares out its budget. The store does not depend on it.
struct ImportLimits {
  static ImportLimits within(const Budget& budget) {
    constexpr std::uint64_t kBytesPerThread = 32 << 20;  // a block as text, and twice as edges
    const std::uint64_t quarter = budget.memory_bytes / 4;
    return {.threads = static_cast<unsigned>(
                std::clamp<std::uint64_t>(quarter / kBytesPerThread, 1, budget.threads)),
            .block_bytes = quarter,
            .id_bytes = quarter,
            .sort_bytes = 2 * quarter};
  }

  unsigned threads = 1;
  /// Parsed edges, and interned ids, beyond these go to disk.
  std::uint64_t block_bytes = UINT64_MAX;
  std::uint64_t id_bytes = UINT64_MAX;
  /// For the edges that are being sorted.
  std::uint64_t sort_bytes = UINT64_MAX;
};

}  // namespace edgeloam::storage
