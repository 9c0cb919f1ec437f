#pragma once

#include <cstdint>

#include "query/sample/sample_job.h"

namespace edgeloam::query {

/// Throws kTooLarge past `max_edges`, unless that is 0, and kOutOfMemory past what any batch may
/// have.
void check_batch_size(BatchSize size, std::int64_t max_edges = 0);

/// Thrown, before the memory is taken, for a batch that outgrows what was set aside for it.
struct Outgrown {
  BatchSize size;
};

/// What a batch costs, and may cost, in bytes of the host's memory.
struct BatchLimit {
  double cost(BatchSize size) const { return size.rows * row_bytes + size.edges * edge_bytes; }
  /// Throws as check_batch_size() does, or Outgrown.
  void check(BatchSize size) const;

  double row_bytes = 0;
  double edge_bytes = 0;
  double bytes = 0;
  std::int64_t max_edges = 0;
};

}  // namespace edgeloam::query
