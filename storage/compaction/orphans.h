// Finds the rows that belong to no vertex or edge, so that a compaction can erase them.
#pragma once

#include <vector>

#include "storage/compaction/draft.h"
#include "storage/runtime/collective.h"

namespace edgeloam::storage {

/// By edge id: sets those that the graph, or the shard, has in its out-lists.
void mark_edge_ids(const Graph& graph, int edge_type, MemoryPool& memory,
                   std::vector<bool>& is_live);

/// By place in the column's table, as far as any is. A shard's edge column needs the ranks, since
/// other shards have most of its rows' edges.
std::vector<bool> find_orphans(Draft& draft, const Graph& graph, int column, Collective* ranks);

/// For a shard's draft with no pending edit: erases those of the edge columns that may hold any.
void erase_orphans_together(Draft& draft, Collective& ranks);

}  // namespace edgeloam::storage
