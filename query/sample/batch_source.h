#pragma once

#include <edgeloam/sample.h>

#include <cstdint>

namespace edgeloam::query {

/// Produces a job's batches in order, from some batch on.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  /// Requires that a batch is left. The subgraph's old memory is used again.
  virtual void next(Subgraph& subgraph) = 0;

  /// From disk, or to a card. Safe from any thread.
  virtual std::uint64_t bytes_read() const = 0;
};

}  // namespace edgeloam::query
