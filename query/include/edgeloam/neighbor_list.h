#pragma once

#include <edgeloam/types.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace edgeloam {

/// Which of a vertex's edges make up its list.
enum class Follow {
  kOut,
  kIn,
  kBoth,  ///< Its out-edges, and then its in-edges.
};
EDGELOAM_CHOICES(Follow, (kOut, "out"), (kIn, "in"), (kBoth, "both"))

/// What follows the same edges from their other end.
constexpr Follow reversed(Follow follow) {
  return follow == Follow::kBoth ? follow : follow == Follow::kOut ? Follow::kIn : Follow::kOut;
}

/// A vertex's list, as a Traversal shows it. It lasts for the call that is given it. A neighbor is
/// there once for each edge, and with kBoth twice for an undirected one.
struct NeighborList {
  std::uint32_t vertex;
  unsigned thread;  ///< Below Traversal::threads(). No two calls at once have the same.
  std::span<const std::uint32_t> neighbors;
  std::span<const float> weights;  ///< Empty unless the options ask for them.
  std::size_t out_degree;          ///< So many of the first neighbors are of out-edges.
};

}  // namespace edgeloam
