#include "query/gpu/cuda_support.h"

#include "storage/base/fail.h"

namespace edgeloam::query {

void check_cuda(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report it again
  fail(status == cudaErrorMemoryAllocation ? ErrorCode::kOutOfMemory : ErrorCode::kDeviceFailure,
       "the GPU could not {}: {} ({})", action, cudaGetErrorString(status),
       cudaGetErrorName(status));
}

ScopedDevice::ScopedDevice(int index) {
  check_cuda(cudaGetDevice(&previous_), "be queried");
  check_cuda(cudaSetDevice(index), "be selected");
}

ScopedDevice::~ScopedDevice() { cudaSetDevice(previous_); }

CudaStream::CudaStream() : stream_(nullptr, cudaStreamDestroy) {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  stream_.reset(stream);
}

void CudaStream::synchronize() const {
  check_cuda(cudaStreamSynchronize(get()), "finish its work");
}

}  // namespace edgeloam::query
