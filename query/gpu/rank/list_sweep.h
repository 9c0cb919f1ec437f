#pragma once

#include <cstddef>
#include <vector>

#include "query/gpu/cache/placed_lists.h"
#include "query/gpu/rank/tile_sweep.h"

namespace edgeloam::query {

/// Adds a shard's sealed edges to the sums straight from the stored lists: for a graph whose
/// tiles do not fit. The partitions that are cached stay, and the others stream through
/// a few buffers, each while the one before it is being added up.
class ListSweep {
 public:
  ListSweep(PartitionCache& cache, const storage::Graph& graph, VertexRange range, bool weighted);
  ListSweep(const ListSweep&) = delete;
  ListSweep& operator=(const ListSweep&) = delete;
  ~ListSweep();

  bool streams() const { return !streamed_.empty(); }
  /// For the burst's first iteration.
  template <class Word>
  void add(const RankState<Word>& state, Burst burst);

 private:
  struct Item {
    const PlacedLists* lists;
    std::size_t partition;
  };
  struct Buffer {
    DeviceArray<std::byte> memory;
    CudaOwned<cudaEvent_t> filled;
    CudaOwned<cudaEvent_t> drained;
  };

  PartitionView stage(Item item, const Buffer& buffer);

  PartitionCache& cache_;
  std::vector<PlacedLists> types_;
  std::vector<Item> resident_;
  std::vector<Item> streamed_;
  std::vector<Buffer> buffers_;
};

}  // namespace edgeloam::query
