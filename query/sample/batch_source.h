#pragma once

#include <edgeloam/gpu.h>

#include <cstdint>

namespace edgeloam::query {

/// Produces a job's batches in order, from some batch on.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  /// Requires that a batch is left. The subgraph's old memory is used again.
  virtual void next(Subgraph& subgraph) = 0;

  /// The same, for a source on a GPU.
  virtual void next_on_gpu(GpuSubgraph& /*subgraph*/) {
    throw Error(ErrorCode::kInvalidArgument, "batches stay on a GPU only where the device is gpu");
  }

  virtual Device device() const { return DeviceKind::kCpu; }
  virtual CardStats card_stats() const { return {}; }
  /// From disk, or to a card. Safe from any thread.
  virtual std::uint64_t bytes_read() const = 0;
};

}  // namespace edgeloam::query
