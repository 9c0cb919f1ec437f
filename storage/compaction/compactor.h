#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <functional>

#include "storage/catalog/catalog.h"
#include "storage/graph/graph.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::storage {

/// Writes the segments of a new or replaced column, and enters them in the next manifest.
using Extension = std::function<void(const Location& store, const Graph&, records::Manifest&)>;

struct Compacted {
  CatalogContents contents;
  std::int64_t partitions_written = 0;
};

/// Writes the graph's dirty partitions, changed rows and new ids to new, durable segments, and
/// returns the catalog that would name them. `sealed` is the catalog of the graph's generation.
/// Progress is in partitions. Nothing that the store names is touched.
Compacted write_compacted(const Location& store, const Graph& graph, const CatalogContents& sealed,
                          const Runtime& runtime, Reservation& room,
                          const ProgressHandler& on_progress, const Extension& extend);

/// What that takes of the pool.
Demand compaction_demand(std::uint64_t partition_bytes, const Runtime& runtime);

}  // namespace edgeloam::storage
