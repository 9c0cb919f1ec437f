#pragma once

#include <edgeloam/gpu.h>

#include "query/gpu/cache/partition_cache.h"
#include "query/sample/job/one_hop.h"

namespace edgeloam::query {

/// Throws kNotFound for a key that is no index.
GpuHop gpu_hop(Shards shards, const storage::Graph& graph, const HopJob& job,
               GpuSpan<const Index> keys);

}  // namespace edgeloam::query
