#pragma once

#include <edgeloam/pagerank.h>

#include "query/pagerank/last_ranks.h"
#include "query/pagerank/rank_job.h"
#include "query/traverse/core_tiles.h"
#include "storage/graph/graph.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::query {

/// Pulls shares along the in-edges: a copy in a better order, the mapped chunks, or windows that
/// are read from disk, as the budget allows.
PageRankResult cpu_pagerank(const storage::Graph& graph, const RankJob& job, const Runtime& runtime,
                            const std::shared_ptr<CoreTileCache>& cache, LastRanks& last);

}  // namespace edgeloam::query
