#pragma once

#include <cstdint>
#include <random>

namespace edgeloam {

/// A positive number that no other process or call gets, but by a chance of 2^-63.
inline std::int64_t random_id() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::int64_t>(1)(entropy);
}

}  // namespace edgeloam
