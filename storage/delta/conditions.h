#pragma once

#include <span>

#include "storage/delta/edit_request.h"
#include "storage/delta/tip.h"

namespace edgeloam::storage {

/// Throws kConflict if a commit since a condition's snapshot may have changed what it read.
/// `recent` are the latest commits up to the tip, with no gap, and none from before a change of the
/// schema. A snapshot that is older than those conflicts too, as does one of another history.
void check_conditions(const EditRequest& request, const Tip& tip,
                      std::span<const RecentCommit> recent, MemoryPool& memory);

}  // namespace edgeloam::storage
