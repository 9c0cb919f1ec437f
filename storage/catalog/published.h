// Published snapshots: numbered checkpoints of the catalog, which readers open in its place.
#pragma once

#include <cstdint>

#include "storage/catalog/catalog.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

/// Makes the catalog's present contents the latest snapshot, atomically and durably.
void publish(const Path& store, Catalog& catalog);

/// Holds a published snapshot with a shared flock, which tells the writer to keep its files.
class SnapshotPin {
 public:
  static SnapshotPin latest(const Path& store);

  const Path& folder() const { return lock_.path(); }

  /// Checks each file against the snapshot's seal, then loads the records.
  CatalogContents read() const;

 private:
  explicit SnapshotPin(File lock) : lock_(std::move(lock)) {}

  File lock_;
};

}  // namespace edgeloam::storage
