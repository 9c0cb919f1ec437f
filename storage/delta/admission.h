#pragma once

#include "storage/delta/tip.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::storage {

/// What a commit adds to the overlays: its edits, the sealed edges of the vertices that it removes,
/// and one more for each kBytesPerEdit of values.
std::uint64_t overlay_cost(const Commit& commit, const Graph& graph);

/// Throws unless the store will open with the commit: it must fit every count's field, and each
/// sealed page that folding it reads must be sound. `graph` is of the latest generation, `pending`
/// ends in all commits since that, and `pending_cost` is that of the whole log with this one's.
void check_admissible(const std::shared_ptr<const Commit>& commit, const Graph& graph,
                      std::span<const RecentCommit> pending, std::uint64_t pending_cost,
                      const Runtime& runtime);

}  // namespace edgeloam::storage
