#pragma once

#include <cstdint>
#include <span>

#include "storage/catalog/catalog.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

/// Removes each snapshot but the latest that nobody has pinned, and then each segment below
/// `first_unfinished` that neither a snapshot nor the live catalog names. Returns whether a pin
/// kept an old snapshot. It needs no free space. Requires the writer's lock and its DriveClaim.
bool collect_garbage(const Path& store, const CatalogContents& live, std::int64_t first_unfinished);

struct Garbage {
  std::int64_t pinned_snapshots = 0;
  /// What the store holds beyond its latest snapshot.
  std::uint64_t bytes = 0;
};

Garbage measure_garbage(const Path& store, std::span<const Path> drives);

}  // namespace edgeloam::storage
