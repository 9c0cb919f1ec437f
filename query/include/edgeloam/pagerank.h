#pragma once

#include <edgeloam/device.h>
#include <edgeloam/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace edgeloam {

struct Teleport {
  Index vertex = 0;  ///< Within its type.
  double weight = 1;
  std::string type{};  ///< It must be named where there are several.
};
EDGELOAM_FIELDS(Teleport, vertex, weight, type)

/// Where there are several vertex types, their indices are numbered in one range, type after type,
/// in `start` and in the scores.
struct PageRankOptions {
  double damping = 0.85;  ///< From 0 up to, but not including, 1.
  /// Stops once an iteration changes the scores by less than this in L1, whatever their number.
  double tolerance = 1e-6;
  int max_iterations = 1000;
  /// Runs exactly this many synchronous steps instead of stopping at the tolerance.
  std::optional<int> iterations{};
  /// A vertex's rank leaves in proportion to its edges' weights, which are 1 in a type with none.
  bool weighted = false;
  /// Jumps, and the rank of vertices with no out-edges, go only to these, and the run starts there.
  std::vector<Teleport> personalize{};
  /// Earlier scores to start from. Vertices that are newer start with an even part.
  std::vector<double> start{};
  /// Returns this many of the highest scores in order, or with 0 all. A GPU keeps the rest to
  /// itself.
  std::optional<std::size_t> top{};
  Device device{};  ///< Such as "cpu", "gpu" or "gpu:0,1".
  /// Counts iterations. A GPU runs up to 256 between two calls.
  ProgressHandler on_progress{};
  /// The edge types that count, by default all. A vertex type that none of them joins scores 0.
  std::vector<std::string> edge_types{};
  /// Starts from this Database's last ranks with the same settings, if the device still has them.
  /// The scores then depend on the calls before, within the tolerance once they converge.
  bool warm = false;
};
EDGELOAM_FIELDS(PageRankOptions, damping, tolerance, max_iterations, iterations, weighted,
                personalize, start, top, device, on_progress, edge_types, warm)

struct RankedVertex {
  Index vertex = 0;
  double score = 0;

  bool operator==(const RankedVertex&) const = default;
};
EDGELOAM_FIELDS(RankedVertex, vertex, score)

struct PageRankResult {
  /// By vertex index, and 0 for a removed vertex. They sum to 1, and have the same bits on every
  /// device and thread count.
  std::vector<double> scores{};
  /// Filled instead of `scores` if the options set `top`: highest first, with no removed vertex.
  std::vector<RankedVertex> top{};
  int iterations = 0;
  bool converged = false;  ///< Whether the last iteration's change was below the tolerance.
  Device device{};         ///< The one that ran; never "auto".
  /// Bytes of partitions that were copied to the GPU: 0 once they are all cached there.
  std::uint64_t bytes_uploaded = 0;
};
EDGELOAM_FIELDS(PageRankResult, scores, top, iterations, converged, device, bytes_uploaded)

/// The indices of the `count` highest scores, or of all if there are fewer: highest first, and
/// equal scores by index.
EDGELOAM_API std::vector<Index> top_k(std::span<const double> scores, std::size_t count);

}  // namespace edgeloam
