#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "storage/graph/graph.h"

namespace edgeloam::query {

/// In the range that the indices of all types share.
struct VertexRange {
  storage::Vertex size() const { return end - first; }
  bool operator==(const VertexRange&) const = default;

  storage::Vertex first = 0;
  storage::Vertex end = 0;
};

/// The vertices whose lists each shard owns: whole partitions, with about equally many edges. A
/// shard may get none.
std::vector<VertexRange> shard_vertices(const storage::Graph& graph, Direction direction,
                                        std::size_t shards);

/// Those with a vertex in the range, where their type starts at `type_start`. Two shards both have
/// a partition only where edge types cut the same vertices differently.
std::span<const std::shared_ptr<const storage::Partition>> partitions_in(
    const storage::Adjacency& lists, storage::Vertex type_start, VertexRange range);

}  // namespace edgeloam::query
