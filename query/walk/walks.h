#pragma once

#include <edgeloam/sample.h>

#include <span>
#include <vector>

#include "query/walk/hub_lists.h"
#include "storage/graph/graph.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::query {

/// For each start: itself, then the vertex after each step.
std::vector<Index> random_walks(const storage::Graph& graph, std::span<const Index> starts,
                                const WalkOptions& options, const Runtime& runtime,
                                HubListShelf& shelf);

}  // namespace edgeloam::query
