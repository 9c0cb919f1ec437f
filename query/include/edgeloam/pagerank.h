#pragma once

#include <edgeloam/device.h>
#include <edgeloam/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace edgeloam {

struct PageRankOptions {
  double damping = 0.85;  ///< From 0 up to, but not including, 1.
  /// Stops once an iteration changes the scores by less than this in L1, whatever their number.
  double tolerance = 1e-6;
  int max_iterations = 1000;
  /// Runs exactly this many synchronous steps instead of stopping at the tolerance.
  std::optional<int> iterations{};
  Device device{};
};

struct PageRankResult {
  /// By vertex index, and 0 for a removed vertex. They sum to 1, and have the same bits on every
  /// device and thread count.
  std::vector<double> scores{};
  int iterations = 0;
  bool converged = false;  ///< Whether the last iteration's change was below the tolerance.
  Device device{};         ///< The one that ran; never kAuto.
  /// Bytes of partitions that were copied to the GPU: 0 once they are all cached there.
  std::uint64_t bytes_uploaded = 0;
};

/// The indices of the `count` highest scores, or of all if there are fewer: highest first, and
/// equal scores by index.
EDGELOAM_API std::vector<Index> top_k(std::span<const double> scores, std::size_t count);

}  // namespace edgeloam
