#pragma once

#include <edgeloam/gpu.h>

namespace edgeloam::query {

/// Pinned host memory that is used again once it is dropped, since pinning takes longer than
/// filling does. Whoever drops it has waited for the GPU's reads. Safe from many threads.
HostAllocator pinned_ring(int gpu);

}  // namespace edgeloam::query
