// A scan of all edges, to which each shard adds its own lists.
#pragma once

#include "query/point/local_points.h"
#include "query/shard/owners.h"

namespace edgeloam::query {

/// The edges of one store, in its order and with its cursors. A run may end sooner than there.
EdgeRun scan_shards(const Owners& owners, std::int64_t cursor, std::int64_t limit,
                    const QueryOptions& options);
Message answer_scan(const LocalPoints& points, Unpacker request);

}  // namespace edgeloam::query
