#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "query/gpu/cache/partition_cache.h"
#include "query/gpu/plan/sharding.h"

namespace edgeloam::query {

using storage::Vertex;

/// A partition as a kernel sees it. Arrays that were not asked for, or that it lacks, are null.
struct PartitionView {
  Vertex first_vertex;
  Vertex end_vertex;
  std::uint32_t edges;
  bool wide_ids;
  const std::uint32_t* offsets;
  const Vertex* neighbors;
  const float* weights;
  const std::uint64_t* weight_sums;
  const Time* times;
  const std::uint32_t* ids;
};

/// A shard's part of the sealed lists of one edge type and direction.
struct ListsView {
  const PartitionView* partitions;
  std::uint32_t partition_count;
  Vertex own_start;  ///< Of its type among the indices of all, as is the next.
  Vertex neighbor_start;
};

/// Pins those lists. It may be moved, and its view stays.
class PlacedLists {
 public:
  /// The offsets, then the EdgeArrays.
  static constexpr std::size_t kArrays = 6;

  struct Request {
    const storage::Graph& graph;
    int edge_type;
    Direction direction;
    VertexRange range;
    unsigned arrays;  ///< Of EdgeArrays.
  };

  PlacedLists(PartitionCache& cache, const Request& request, Overflow overflow,
              std::uint64_t spare_bytes = 0);

  /// Requires that no array stayed in its file.
  const ListsView& view() const { return view_; }
  std::span<const PartitionView> partitions() const { return partitions_; }
  std::span<const PlacedArray, kArrays> arrays_of(std::size_t partition) const {
    return std::span(arrays_).subspan(partition * kArrays).first<kArrays>();
  }

 private:
  std::vector<PlacedArray> arrays_;
  std::vector<PartitionView> partitions_;
  DeviceArray<PartitionView> table_;
  ListsView view_{};
};

/// What PageRank reads of one edge type.
inline PlacedLists::Request in_lists(const storage::Graph& graph, int type, VertexRange range,
                                     bool weighted) {
  using storage::EdgeArrays;
  return {.graph = graph,
          .edge_type = type,
          .direction = Direction::kIn,
          .range = range,
          .arrays = EdgeArrays::kNeighbors | (weighted ? unsigned{EdgeArrays::kWeights} : 0)};
}

/// Points the view at these arrays, in the order of PlacedLists::arrays_of().
void point_at(std::span<const PlacedArray, PlacedLists::kArrays> arrays, PartitionView& view);

}  // namespace edgeloam::query
