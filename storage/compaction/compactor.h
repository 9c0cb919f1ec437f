#pragma once

#include <edgeloam/types.h>

#include <cstdint>

#include "storage/base/budget.h"
#include "storage/catalog/catalog.h"
#include "storage/graph/graph.h"

namespace edgeloam::storage {

struct Compacted {
  CatalogContents contents;
  std::int64_t partitions_written = 0;
};

/// Writes the graph's dirty partitions and new ids to new, durable segments, and returns the
/// catalog that would name them. `sealed` is the catalog of the graph's generation. Progress is in
/// partitions. Nothing that the store names is touched.
Compacted write_compacted(const Path& store, const Graph& graph, const CatalogContents& sealed,
                          const Budget& budget, const ProgressHandler& on_progress);

}  // namespace edgeloam::storage
