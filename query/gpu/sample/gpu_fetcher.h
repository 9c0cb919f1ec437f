#pragma once

#include <memory>

#include "query/gpu/cache/gpu_lock.h"
#include "query/sample/plan/fetcher.h"

namespace edgeloam::query {

/// Samples a wave whenever its reader has had the last one. It pins what it reads until its end.
std::unique_ptr<Fetcher> gpu_fetcher(GpuCaches& caches, const SampleJob& job);

}  // namespace edgeloam::query
