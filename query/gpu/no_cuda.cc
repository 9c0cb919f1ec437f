// gpu.h for a build without CUDA.
#include "query/gpu/gpu.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

constexpr const char* kCause =
    "this build has no CUDA; install the CUDA Toolkit and build with EDGELOAM_CUDA=ON";

}  // namespace

std::unique_ptr<Gpus> open_gpus(const Runtime& /*runtime*/, std::uint64_t /*cache_bytes*/) {
  fail(ErrorCode::kDeviceUnavailable, "gpu is not available: {}", kCause);
}

std::vector<DeviceInfo> list_gpus() {
  return {{.device = DeviceKind::kGpu, .available = false, .detail = kCause}};
}

}  // namespace edgeloam::query

// NOLINTNEXTLINE(performance-unnecessary-value-param): with CUDA it keeps the memory
edgeloam::GpuMemory edgeloam::use_on_stream(GpuMemory /*memory*/, const Device& /*device*/,
                                            void* /*stream*/) {
  fail(ErrorCode::kDeviceUnavailable, "gpu is not available: {}", query::kCause);
}
