#pragma once

#include <edgeloam/sample.h>

#include <span>
#include <vector>

#include "query/common/residency.h"
#include "storage/base/budget.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

/// For each start: itself, then the vertex after each step.
std::vector<Index> random_walks(const storage::Graph& graph, std::span<const Index> starts,
                                const WalkOptions& options, const Budget& budget,
                                Residency& residency);

}  // namespace edgeloam::query
