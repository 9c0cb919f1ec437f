#pragma once

#include <cstdint>
#include <vector>

#include "storage/graph/graph.h"

namespace edgeloam::query {

/// Each vertex's out-weight, added up in the order of its lists, which compaction keeps. With
/// `window_bytes`, the weights are read from disk.
std::vector<double> out_weights(const storage::Graph& graph, unsigned threads,
                                std::uint64_t window_bytes);

}  // namespace edgeloam::query
