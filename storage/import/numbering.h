#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/base/budget.h"
#include "storage/import/edge_blocks.h"

namespace edgeloam::storage {

/// The ids in the order of their indices: as integers if all are, and else as text.
struct SortedIds {
  std::vector<std::int64_t> integers;
  std::vector<std::string_view> texts;  ///< They point into the input's keys, and into `printed`.
  std::vector<std::string> printed;
};

/// Numbers one type's ids in sorted order, and replaces each of its keys in the edges by its index.
SortedIds number_vertices(ParsedInput& input, int type, const Budget& budget);

}  // namespace edgeloam::storage
