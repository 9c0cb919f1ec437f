#pragma once

#include <cstdint>
#include <vector>

#include "storage/import/id_keys.h"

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

/// All that an import has read.
struct ParsedInput {
  std::uint64_t memory_bytes() const { return rows * sizeof(InputEdge) + keys.memory_bytes(); }

  IdKeys keys;
  std::vector<EdgeBlock> blocks;  ///< In the order of the input.
  std::uint64_t rows = 0;
  /// The ids from 1 to this are vertices even with no edge, as in Matrix Market.
  std::uint32_t declared_vertices = 0;
};

}  // namespace edgeloam::storage
