// Epochs whose columns fit neither the GPU nor pinned memory. A row then comes from the GPU's kept
// rows, or else from the host's hot rows, or else from the drive.
#pragma once

#include "query/gpu/sample/wave_source.h"

namespace edgeloam::query {

/// As Fetcher::start_uploads().
std::unique_ptr<BatchSource> upload_source(GpuJob& gpus, SamplePlan& plan, std::size_t first_batch,
                                           const StartSource& start_host);

/// Adds a column to the batch.
void hand_over_rows(const Column& column, DeviceArray<std::byte> rows, GpuSubgraph& batch);

}  // namespace edgeloam::query
