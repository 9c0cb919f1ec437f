#pragma once

#include <edgeloam/gpu.h>

#include <functional>

#include "query/sample/job/batch.h"

namespace edgeloam::query {

/// Produces a job's batches in order, from some batch on. Every device is one, and so is a server.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  /// Requires that a batch is left. Its old memory is used again.
  virtual void next(Batch& batch) = 0;
  /// The same, for a device that keeps batches in its own memory.
  virtual void next_on_gpu(GpuSubgraph& /*batch*/) {
    throw Error(ErrorCode::kInvalidArgument, "batches stay on a GPU only where the device is gpu");
  }
  /// The same in the allocator's memory. By default it is a copy of what next() gives.
  virtual void next_in(const HostAllocator& allocate, GpuSubgraph& into);
  /// Lets others take the source's memory before the next batch. If they do, `release` runs on
  /// their thread, to free what the reader holds of it.
  virtual void rest(const std::function<void()>& /*release*/) {}
  /// Sets the device, and adds what was read.
  virtual void report(SampleStats& /*stats*/) const {}
};

}  // namespace edgeloam::query
