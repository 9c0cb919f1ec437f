#pragma once

/// Marks a rule that the host and CUDA kernels share.
#ifdef __CUDACC__
#define EDGELOAM_HOST_DEVICE __host__ __device__ inline
#else
#define EDGELOAM_HOST_DEVICE inline
#endif
