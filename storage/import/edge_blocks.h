#pragma once

#include <edgeloam/types.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "storage/import/id_keys.h"
#include "storage/import/row_layout.h"

namespace edgeloam::storage {

/// Holds id keys after parsing, and vertex indices after numbering.
struct InputEdge {
  std::uint32_t source;
  std::uint32_t target;
};

struct EdgeBlock {
  std::vector<InputEdge> edges;
  /// Whether each edge but a self loop also stands for its reverse.
  bool mirrored = false;
};

/// Calls visit(vertex, neighbor) for each edge that the block stands for.
template <class Visit>
void for_each_edge(const EdgeBlock& block, Direction direction, Visit visit) {
  const bool out = direction == Direction::kOut;
  for (const InputEdge edge : block.edges) {
    const std::uint32_t vertex = out ? edge.source : edge.target;
    const std::uint32_t neighbor = out ? edge.target : edge.source;
    visit(vertex, neighbor);
    if (block.mirrored && vertex != neighbor) visit(neighbor, vertex);
  }
}

/// All that an import has read.
struct ParsedInput {
  /// With the reverses of mirrored edges.
  std::uint64_t edge_count() const {
    std::uint64_t edges = rows;
    for (const EdgeBlock& block : blocks) {
      if (!block.mirrored) continue;
      edges += std::ranges::count_if(block.edges, [](InputEdge e) { return e.source != e.target; });
    }
    return edges;
  }
  std::uint64_t memory_bytes() const { return rows * sizeof(InputEdge) + keys.memory_bytes(); }

  /// In an append, whether the store has an id, which tells an edge from a header.
  KnownId is_known_id;
  IdKeys keys;
  std::vector<EdgeBlock> blocks;  ///< In the order of the input.
  std::uint64_t rows = 0;
  /// The ids from 1 to this are vertices even with no edge, as in Matrix Market.
  std::uint32_t declared_vertices = 0;
};

}  // namespace edgeloam::storage
