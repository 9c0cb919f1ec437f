#pragma once

#include <edgeloam/device.h>
#include <edgeloam/types.h>

#include <cstdint>
#include <vector>

namespace edgeloam {

/// A fan-out that takes every neighbor once.
inline constexpr int kAllNeighbors = -1;

/// A sample depends on the graph, the seed vertices, the batch's number and these options, the
/// device aside.
struct SampleOptions {
  /// How many neighbors to draw for each vertex, hop by hop, starting at the seeds. 1 to 255 hops.
  std::vector<int> fanouts{};
  Direction direction = Direction::kIn;
  /// Whether one edge may be drawn twice for a vertex.
  bool replace = false;
  std::uint64_t random_seed = 0;
  /// Gives each pass over the data its own draws and its own shuffle.
  std::uint32_t epoch = 0;
  Device device{};
};

/// How an epoch cuts its seed vertices into batches.
struct BatchOptions {
  std::int64_t batch_size = 1024;
  bool shuffle = false;
};

/// One batch's sample. Edge i joins vertices[neighbors[i]] and vertices[expanded[i]]: following
/// in-edges the neighbor is the edge's source, and following out-edges its target.
struct Subgraph {
  std::int64_t batch = 0;
  /// The seeds as given, then each other vertex in the order in which it was first drawn.
  std::vector<Index> vertices{};
  std::vector<std::int64_t> neighbors{};
  std::vector<std::int64_t> expanded{};
  /// The number of seeds, then the number of vertices that each hop added.
  std::vector<std::int64_t> vertices_per_hop{};
  std::vector<std::int64_t> edges_per_hop{};

  bool operator==(const Subgraph&) const = default;
};

struct SampleStats {
  Device device{};  ///< The one that ran; never kAuto.
  std::int64_t batches = 0;
  std::int64_t sampled_edges = 0;
  /// Bytes of edge chunks: those streamed to a card, or the pages that the snapshot first touched.
  std::uint64_t bytes_read = 0;
};

}  // namespace edgeloam
