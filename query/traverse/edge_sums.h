#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <algorithm>
#include <set>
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
  EdgeSums(const EdgeSums&) = delete;
  EdgeSums& operator=(const EdgeSums&) = delete;
  ~EdgeSums();

  /// Beside the tiles.
  static std::uint64_t bytes_for(const storage::Graph& graph) { return graph.pending_bytes() / 16; }

  /// From disk, it then maps the partitions for which the budget has room to spare.
  void keep_what_fits();

  /// Puts the shares of the vertices from `first` on where add() looks for them.
  void place(std::size_t first, std::span<const Share> some, Share* shares) const {
    if (!tiles_) return (void)std::ranges::copy(some, shares + first);
    const CoreTiles& tiles = *tiles_;
    for (const Share share : some) shares[tiles.place_of(first++)] = share;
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
  std::set<const storage::Partition*> kept_;
};

}  // namespace edgeloam::query
