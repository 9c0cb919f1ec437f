#pragma once

#include <edgeloam/pagerank.h>

#include "query/gpu/cache/partition_cache.h"
#include "query/pagerank/rank_job.h"
#include "query/shard/shard_pagerank.h"

namespace edgeloam::query {

/// From tiles where every shard has room for them, and else from the stored lists. Throws
/// kOutOfMemory only where a GPU cannot hold the vertices' ranks and a few partitions.
PageRankResult gpu_pagerank(Shards shards, const storage::Graph& graph, const RankJob& job,
                            const Runtime& runtime);
/// The same with the other ranks of a job. Requires one GPU.
RankParts rank_shard_on_gpu(Shards gpu, const ShardRun& run, PageRankResult& result);

}  // namespace edgeloam::query
