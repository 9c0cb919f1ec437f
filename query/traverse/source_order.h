#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace edgeloam::query {

/// Each vertex's place in the source order: by falling power of two of out-degree, so that busy
/// sources share cache lines, and then by index, so that writing shares stays nearly sequential.
inline std::vector<std::uint32_t> order_sources(std::span<const std::uint32_t> out_degrees) {
  const auto class_of = [](std::uint32_t degree) { return std::countl_zero(degree); };
  std::array<std::uint32_t, 33> next_place{};
  for (const std::uint32_t degree : out_degrees) ++next_place[class_of(degree)];
  std::exclusive_scan(next_place.begin(), next_place.end(), next_place.begin(), 0U);
  std::vector<std::uint32_t> places;
  places.reserve(out_degrees.size());
  for (const std::uint32_t degree : out_degrees) places.push_back(next_place[class_of(degree)]++);
  return places;
}

}  // namespace edgeloam::query
