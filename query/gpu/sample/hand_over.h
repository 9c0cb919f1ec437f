// Batches whose arrays each have memory of their own, so that keeping a small one keeps no other.
#pragma once

#include <edgeloam/gpu.h>

#include "query/gpu/cuda/device_array.h"

namespace edgeloam::query {

/// Queues copies from any memory, but not of the columns.
GpuSubgraph copy_arrays(const GpuContext& gpu, const GpuSubgraph& from);
/// Adds a column.
void hand_over_rows(const Column& column, DeviceArray<std::byte> rows, GpuSubgraph& batch);

}  // namespace edgeloam::query
