// What the kernel can draw. The host chooses the edges of every other list.
#pragma once

#include <array>
#include <cstdint>

#include "query/common/card_buffers.h"
#include "query/sample/job/sample_rule.h"
#include "query/smartssd/abi/kernel_abi.h"

namespace edgeloam::query {

/// The options that sampling on cards implements, in the kernel or on the host.
inline constexpr auto kOptionsOnCards = std::to_array<std::string_view>(
    {"fanouts",     "fanouts_by_type", "direction",  "replace",        "weighted",
     "before",      "vertex_times",    "latest",     "excluded_edges", "disjoint",
     "subgraph",    "edge_ids",        "vertex_ids", "columns",        "seed_columns",
     "random_seed", "epoch",           "device",     "max_edges",      "since"});

/// Whether the route has a mode that the kernel lacks.
inline bool kernel_lacks(const Route& route) {
  return route.weighted || route.neighbor_times != nullptr;
}

/// Whether the kernel can make this selection from a list of that degree. With replacement, one
/// list's results must fit their buffer.
inline bool kernel_selects(Selection selection, std::uint32_t degree, CardBuffers buffers) {
  return selection.takes_all(degree) ||
         selection.fanout <=
             (selection.replace ? buffers.chunk_bytes / 16 : kernel::kMostDistinctDraws);
}

}  // namespace edgeloam::query
