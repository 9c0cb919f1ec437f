#pragma once

#include <edgeloam/history.h>

#include <cstdint>
#include <span>

#include "storage/catalog/store_state.h"
#include "storage/catalog/writer_lock.h"

namespace edgeloam::storage {

/// Removes each snapshot before the state's that is neither kept nor pinned, and then each segment
/// below `first_unfinished` that none names. Returns whether a pin kept an old snapshot. It needs
/// no free space. Requires the DriveClaim, and a state that is the latest and is durable.
bool collect_garbage(const StoreFolder& store, const WriterLock& lock, const StoreState& latest,
                     std::int64_t first_unfinished = INT64_MAX);

/// One more than the id of any segment that lies in these folders of the store.
std::int64_t first_unused_segment_id(const Location& store, std::span<const Path> drives);

struct Garbage {
  std::int64_t pinned_snapshots = 0;
  /// What the store holds beyond its latest snapshot and those that it keeps.
  std::uint64_t bytes = 0;
  std::vector<Hold> holds;
};

Garbage measure_garbage(const StoreFolder& store, std::span<const Path> drives,
                        const records::Settings& settings);

}  // namespace edgeloam::storage
