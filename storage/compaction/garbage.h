#pragma once

#include <cstdint>

#include "storage/io/file.h"

namespace edgeloam::storage {

/// Removes each snapshot but the latest that nobody has pinned, and then each segment below
/// `first_unfinished` that no snapshot names. Returns whether a pin kept an old snapshot. Requires
/// the writer's lock, and that the latest snapshot names all of the catalog's segments.
bool collect_garbage(const Path& store, std::int64_t first_unfinished);

struct Garbage {
  std::int64_t pinned_snapshots = 0;
  /// What the store holds beyond its latest snapshot.
  std::uint64_t bytes = 0;
};

Garbage measure_garbage(const Path& store);

}  // namespace edgeloam::storage
