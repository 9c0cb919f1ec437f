#pragma once

#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "storage/format/edge_data.h"
#include "storage/graph/time_text.h"
#include "storage/import/id_keys.h"
#include "storage/import/row_layout.h"

namespace edgeloam::storage {

/// Holds id keys after parsing, and vertex indices after numbering.
struct InputEdge {
  std::uint32_t source;
  std::uint32_t target;
};

/// Consecutive input rows of one edge type.
struct EdgeBlock {
  EdgeData data(std::size_t row) const {
    return {.time = times.empty() ? 0 : times[row],
            .id = first_id + row,
            .weight = weights.empty() ? 1 : weights[row]};
  }
  std::uint64_t memory_bytes() const {
    return edges.size() * sizeof(InputEdge) + weights.size() * sizeof(float) +
           times.size() * sizeof(Time);
  }
  /// Each is false if a time would overflow. Times get 0, 6 or 9 decimals, which leaves room for
  /// later ones that have a few more than these.
  bool add_time(DecimalTime time);
  bool raise_time_digits(int digits);

  std::vector<InputEdge> edges{};
  std::vector<float> weights{};  ///< Parallel or empty, as is the next.
  std::vector<Time> times{};
  int time_digits = 0;
  int type = 0;
  std::uint64_t first_id = 0;
  /// Whether each edge but a self loop also stands for its reverse.
  bool mirrored = false;
};

/// Calls visit(vertex, neighbor, row) for each edge that the block stands for.
template <class Visit>
void for_each_edge(const EdgeBlock& block, Direction direction, Visit visit) {
  const bool out = direction == Direction::kOut;
  std::size_t row = 0;
  for (const InputEdge edge : block.edges) {
    const std::uint32_t vertex = out ? edge.source : edge.target;
    const std::uint32_t neighbor = out ? edge.target : edge.source;
    visit(vertex, neighbor, row);
    if (block.mirrored && vertex != neighbor) visit(neighbor, vertex, row);
    ++row;
  }
}

struct InputVertices {
  IdKeys keys;
  /// The ids from 1 to this are vertices even with no edge, as in Matrix Market.
  std::uint32_t declared = 0;
};

/// All that an import has read.
struct ParsedInput {
  /// Each numbers a type as it first appears.
  int vertex_type(const std::string& name);
  int edge_type(const EdgeType& type);
  /// Gives its rows their edge ids.
  void add(EdgeBlock block);

  /// With the reverses of mirrored edges.
  std::uint64_t edge_count(int type) const;
  std::uint64_t memory_bytes() const;

  /// In an append, whether the store has an id, which tells an edge from a header.
  KnownId is_known_id;
  Schema schema{.vertex_types = {}, .edge_types = {}};
  std::deque<InputVertices> vertices;  ///< By type.
  std::vector<std::uint64_t> rows;     ///< By edge type.
  std::vector<EdgeBlock> blocks;       ///< In the order of the input.
  std::uint64_t block_bytes = 0;
};

}  // namespace edgeloam::storage
