#pragma once

#include <memory>

#include "query/gpu/cache/turn.h"
#include "query/sample/attachments.h"

namespace edgeloam::query {

/// Samples a wave whenever its reader has had the last one. It pins what it reads until its end.
std::unique_ptr<BatchSource> gpu_source(GpuCaches& caches, const SampleJob& job,
                                        Residency& residency);

}  // namespace edgeloam::query
