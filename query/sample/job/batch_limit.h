#pragma once

#include <cstdint>

#include "query/sample/job/sample_job.h"
#include "storage/runtime/memory_pool.h"

namespace edgeloam::query {

/// The most rows that a batch may have.
inline constexpr std::uint64_t kMaxRows = (std::uint64_t{1} << 31) - 1;

/// Throws kTooLarge past `max_edges`, unless that is 0, and kOutOfMemory past what any batch may
/// have.
void check_batch_size(BatchSize size, std::int64_t max_edges = 0);

/// Thrown, before the memory is taken, for a batch that its reservation cannot grow to hold.
struct BatchOverflow {
  BatchSize size;
};

/// What a batch costs, and may cost, in bytes of the host's memory.
struct BatchLimit {
  double cost(BatchSize size) const { return size.rows * row_bytes + size.edges * edge_bytes; }
  /// Grows the reservation if it must. Throws as check_batch_size() does, or BatchOverflow.
  void check(BatchSize size) const;

  double row_bytes = 0;
  double edge_bytes = 0;
  std::int64_t max_edges = 0;
  /// Whether batches are so much of the budget that the heap must not keep their memory.
  bool is_scarce = false;
  bool packs_edges = false;       ///< Where they can be, as for a server.
  Reservation* memory = nullptr;  ///< Null for no limit.
  double other_bytes = 0;         ///< The part of that which is not for batches.
};

}  // namespace edgeloam::query
