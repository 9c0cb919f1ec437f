// Published snapshots: numbered checkpoints of the catalog, which readers open in its place.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "storage/catalog/catalog.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

/// Makes the catalog's present contents the latest snapshot, atomically and durably, and returns
/// its folder. `sealed` says which segments those contents name.
Path publish(const Path& store, Catalog& catalog, const CatalogContents& sealed);

/// The snapshots' folders, oldest first.
std::vector<Path> list_snapshots(const Path& store);

/// Holds a published snapshot with a shared flock, which tells the writer to keep it and its
/// segments. The system lets go of it when the process dies.
class SnapshotPin {
 public:
  static SnapshotPin latest(const Path& store);
  /// Empty if the snapshot is gone.
  static std::optional<SnapshotPin> of(const Path& folder);

  const Path& folder() const { return lock_.path(); }

  /// Checks each file against the snapshot's seal, then loads the records.
  CatalogContents read() const;

 private:
  explicit SnapshotPin(File lock) : lock_(std::move(lock)) {}

  File lock_;
};

/// Keeps a snapshot from being pinned while it lasts. Empty if it is pinned already, or gone.
std::optional<File> claim_unpinned(const Path& folder);

}  // namespace edgeloam::storage
