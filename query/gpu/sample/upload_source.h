// Epochs whose columns fit neither the GPU nor pinned memory. A row then comes from the GPU's kept
// rows, or else from the host's hot rows, or else from the drive.
#pragma once

#include "query/gpu/sample/wave_source.h"

namespace edgeloam::query {

/// As Fetcher::start_uploads().
std::unique_ptr<BatchSource> upload_source(GpuJob& gpus, SamplePlan& plan, std::size_t first_batch,
                                           const StartSource& start_host);

}  // namespace edgeloam::query
