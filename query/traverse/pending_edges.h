#pragma once

#include <vector>

#include "query/common/share.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

/// One type's edits, sorted by target, with indices within their types.
struct PendingEdges {
  explicit PendingEdges(const storage::EdgeSet& edges) {
    edges.in_edits.for_each([&](storage::Vertex target, const storage::EditedList& list) {
      for (const storage::ListEdit& edit : list.edits()) {
        deltas.push_back(
            {.target = target, .source = edit.neighbor, .copies = edit.added ? 1 : -1});
        if (edges.columns.weights) weights.push_back(list.data(edit).edge.weight);
      }
    });
  }

  std::vector<EdgeDelta> deltas;
  std::vector<float> weights;  ///< Parallel, or empty for a type with none.
};

}  // namespace edgeloam::query
