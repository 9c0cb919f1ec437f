#pragma once

#include <edgeloam/gpu.h>
#include <edgeloam/sample.h>

#include <string>

#include <optional>
#include "storage/base/mapping.h"

namespace edgeloam::query {

/// A batch's edges in 32-bit words, as they are built and as they travel.
struct PackedEdges {
  std::string neighbors;
  std::string expanded;  ///< Each once,
  std::string counts;    ///< and how many edges it has.
};

/// A subgraph on its way out. A server or a scratch file would only narrow again what a Subgraph
/// widens, so where it can, a job for those leaves the edges packed, and the subgraph's own empty.
struct Batch : Subgraph {
  Batch() = default;
  Batch(Batch&&) = default;
  Batch& operator=(Batch&&) = default;
  ~Batch() {
    if (!is_scarce) return;
    discard(vertices, neighbors, expanded, edge_ids, seed_of, packed.neighbors, packed.expanded,
            packed.counts);
    for (Rows& rows : columns) discard(rows.bytes);
  }

  /// Moves any packed edges to the subgraph's own.
  void unpack_edges();

  PackedEdges packed;
  /// Its large arrays and its rows, where the plan has an allocator for those.
  GpuSubgraph placed;
  /// By attachment, if a device has some of its rows: the others, which the host gathers.
  std::vector<std::optional<std::vector<Index>>> host_rows;
  std::uint64_t rows_from_packs = 0;
  std::uint64_t rows_read_directly = 0;
  bool is_scarce = false;  ///< As in BatchLimit.
};

/// Who a job's batches are for.
struct Delivery {
  bool served = false;  ///< To a server, which copies each once more.
  /// If given, all the seeds are one batch of that number, even if there are none.
  std::optional<std::int64_t> only_batch{};
};

}  // namespace edgeloam::query
