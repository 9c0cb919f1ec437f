#include <edgeloam/gpu.h>

#include <utility>

#include "query/common/device_units.h"
#include "query/gpu/cuda/context.h"

namespace edgeloam {

GpuMemory use_on_stream(GpuMemory memory, const Device& device, void* stream) {
  const int unit = query::units_of(device)[0];
  const query::DeviceRestorer restorer;
  query::check_cuda(cudaSetDevice(unit), "be selected");
  auto release = [memory = std::move(memory), unit, owner = device.stream,
                  stream](cudaEvent_t read) mutable {
    const query::DeviceRestorer restorer_at_release;
    cudaSetDevice(unit);
    cudaEventRecord(read, static_cast<cudaStream_t>(stream));
    cudaStreamWaitEvent(static_cast<cudaStream_t>(owner), read);
    cudaEventDestroy(read);
    memory.reset();
  };
  return std::shared_ptr<std::remove_pointer_t<cudaEvent_t>>(query::make_event().release(),
                                                             std::move(release));
}

}  // namespace edgeloam
