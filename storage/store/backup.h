// Copying a store out, and putting a copy back. Each page is checked as it is copied.
#pragma once

#include <edgeloam/history.h>
#include <edgeloam/types.h>

#include "storage/catalog/store_state.h"
#include "storage/runtime/runtime.h"
#include "storage/store/mirror.h"

namespace edgeloam::storage {

/// One state of a store, with its receipts, and the way to its segments.
struct Original {
  std::string name;
  StoreState state;
  Mirror::Fetch fetch;
  Workers workers{};
  Location folder{};  ///< Empty for a server's.
  std::shared_ptr<const SnapshotPin> pin{};
};

Original original_in(const Location& store, PinnedState pinned, const Runtime& runtime);

/// Makes a new store, all in one folder, with the state's commits and request ids. If it is
/// `incremental`, it brings an earlier backup in that folder up to date, by one atomic step.
BackupSummary back_up(Original original, const Path& destination, bool incremental,
                      const ProgressHandler& on_progress);

/// Makes a store that of the backup, by one atomic step, and with a new history. The backup's
/// segments take new names, so the store's tags and the snapshots that readers hold stay whole.
void restore_store(const Path& store, const Path& backup, const Runtime& runtime,
                   const ProgressHandler& on_progress);

/// Throws kBusy for a shard whose last commit may yet be taken back.
void require_decided(const Location& store);

}  // namespace edgeloam::storage
