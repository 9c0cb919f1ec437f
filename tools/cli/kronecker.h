#pragma once

#include <array>
#include <cstdint>
#include <utility>

namespace edgeloam::cli {

/// Graph500's Kronecker graph on 2^scale ids. Each edge is a function of its number, so any thread
/// can make any edge, and nothing is kept in memory.
class Kronecker {
 public:
  static constexpr int kMaxScale = 32;

  Kronecker(int scale, std::uint64_t seed);

  std::pair<std::uint64_t, std::uint64_t> edge(std::uint64_t number) const;

 private:
  std::uint64_t permute(std::uint64_t id) const;

  int scale_;
  std::uint64_t seed_;
  std::array<std::uint64_t, 3> round_keys_{};
};

}  // namespace edgeloam::cli
