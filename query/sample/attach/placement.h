// Delivering a batch in memory that an allocator gives, such as pinned memory.
#pragma once

#include <array>
#include <span>
#include <utility>

#include "query/sample/job/batch.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::query {

/// The arrays that grow with a sample, and where a GpuSubgraph has each.
inline constexpr std::array kLargeArrays{std::pair(&Subgraph::vertices, &GpuSubgraph::vertices),
                                         std::pair(&Subgraph::neighbors, &GpuSubgraph::neighbors),
                                         std::pair(&Subgraph::expanded, &GpuSubgraph::expanded),
                                         std::pair(&Subgraph::seed_of, &GpuSubgraph::seed_of),
                                         std::pair(&Subgraph::edge_ids, &GpuSubgraph::edge_ids)};

/// Adds a part to the batch's memory.
void keep_with(GpuSubgraph& batch, GpuMemory memory);
/// Adds a column, and returns the room for its rows.
std::span<std::byte> place_rows(const HostAllocator& allocate, const Column& column,
                                std::size_t bytes, GpuSubgraph& batch);
/// Copies the large arrays to `batch.placed`, and the rest to its `host`.
void place_arrays(const HostAllocator& allocate, Workers workers, Batch& batch);

}  // namespace edgeloam::query
