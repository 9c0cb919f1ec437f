#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <string_view>

namespace edgeloam {

/// The user's Resources, checked, with the defaults filled in.
struct Budget {
  explicit Budget(const Resources& resources);

  /// Throws kOutOfMemory, with the amount, unless `bytes` fit.
  void require(std::uint64_t bytes, std::string_view work) const;

  /// Whether files of this size can stay mapped, with room left for work.
  bool may_map(std::uint64_t bytes) const { return bytes <= memory_bytes / 2; }

  unsigned threads;
  std::uint64_t memory_bytes;
};

}  // namespace edgeloam
