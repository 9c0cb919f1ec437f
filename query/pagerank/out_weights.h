#pragma once

#include <vector>

#include "storage/graph/graph.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::query {

/// Each vertex's out-weight, added up in the order of its lists, which compaction keeps.

std::vector<double> out_weights(const storage::Graph& graph, const Runtime& runtime);

}  // namespace edgeloam::query
