#pragma once

#include <edgeloam/pagerank.h>

#include "query/pagerank/rank_job.h"
#include "storage/base/budget.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

/// Pulls shares along the mapped in-edge chunks as they are stored, with no layout to build first.
PageRankResult cpu_pagerank(const storage::Graph& graph, const RankJob& job, const Budget& budget);

}  // namespace edgeloam::query
