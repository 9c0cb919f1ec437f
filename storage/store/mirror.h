// Gives one store the segments of another's catalog, for a backup, a restore or a follower.
#pragma once

#include <edgeloam/history.h>

#include <functional>

#include "storage/catalog/catalog.h"
#include "storage/runtime/progress_meter.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::storage {

struct Mirror {
  /// Writes a durable and checked copy of one of the other's segments.
  using Fetch =
      std::function<void(const records::SegmentFile& theirs, const Location& to, ProgressMeter&)>;

  /// Returns `theirs` with the store's own segments. It keeps those that `own` has already, and
  /// fetches the others under new names. If it throws, it has removed those.
  CatalogContents run(const CatalogContents& theirs, const Fetch& fetch, const Workers& workers,
                      const ProgressHandler& on_progress);

  const Location& store;
  /// Its partitions are dealt among the drives of this one, and new names start at its next id.
  CatalogContents own{};
  BackupSummary summary{};
};

}  // namespace edgeloam::storage
