#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "query/traverse/core_tiles.h"
#include "query/traverse/pending_edges.h"
#include "query/traverse/traverser.h"

namespace edgeloam::query {

/// Adds up what each vertex gets along its in-edges, partition by partition or tile by tile. A
/// share is a word for each edge, or a double for each unit of weight. Pending edits are added and
/// subtracted afterwards, so no list is copied.
template <class Share>
class EdgeSums {
 public:
  /// Requires that the tiles, if any, hold just the traverser's edges.
  explicit EdgeSums(Traverser& traverser, std::shared_ptr<const CoreTiles> tiles = nullptr);

  /// Beside the tiles.
  static std::uint64_t bytes_for(const storage::Graph& graph) { return graph.pending_bytes() / 16; }

  /// Where a vertex's share must be.
  std::size_t place_of(std::size_t vertex) const {
    return tiles_ ? tiles_->place_of(vertex) : vertex;
  }
  void add(const Share* shares, std::uint64_t* sums);

 private:
  // Those of one route write to different vertices.
  struct Task {
    storage::Window window;
    std::size_t first_delta = 0;
    std::size_t end_delta = 0;
  };
  struct Sweep {
    const ListRoute& route;
    PendingEdges pending;
    std::vector<Task> tasks{};
  };

  void cut_tasks(Sweep& sweep) const;
  void run(const Sweep& sweep, const Task& task, unsigned thread, const Share* shares,
           std::uint64_t* sums);

  Traverser& traverser_;
  std::shared_ptr<const CoreTiles> tiles_;
  LargeArray<std::uint64_t> tile_sums_;  // by thread
  std::vector<Sweep> sweeps_;
};

}  // namespace edgeloam::query
