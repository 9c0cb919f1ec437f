#pragma once

#include "storage/delta/edge_editor.h"
#include "storage/delta/edit_request.h"
#include "storage/delta/tip.h"

namespace edgeloam::storage {

struct Resolved {
  Commit commit;
  /// For each edge that the request adds or upserts, with -1 in a type with no ids. It is empty
  /// where no type has them.
  std::vector<EdgeId> edge_ids{};
};

/// Turns a request's edits and rows into the commit after the tip. It looks up names, and gives an
/// index to each new id that is added. Removing what was never there is no edit.
Resolved resolve(const EditRequest& request, const Tip& tip, EdgeReads& reads, MemoryPool& memory);

}  // namespace edgeloam::storage
