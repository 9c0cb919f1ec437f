// Weighted draws without replacement: a list's weight units lie end to end, and later draws pass
// over those of the edges that are gone.
#pragma once

#include <cstddef>
#include <cstdint>

namespace edgeloam::query {

/// The units of an edge that was drawn or is excluded.
struct Gap {
  std::uint64_t start;
  std::uint64_t units;
};

/// Turns a unit among those that are left into one of the whole list, and returns how many gaps lie
/// before it. Requires rising gaps.
constexpr std::size_t skip_gaps(const Gap* gaps, std::size_t count, std::uint64_t& unit) {
  std::size_t passed = 0;
  while (passed < count && gaps[passed].start <= unit) unit += gaps[passed++].units;
  return passed;
}

}  // namespace edgeloam::query
