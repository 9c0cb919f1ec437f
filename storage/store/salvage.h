#pragma once

#include <string>
#include <vector>

#include "storage/catalog/store_state.h"
#include "storage/catalog/writer_lock.h"

namespace edgeloam::storage {

/// Whether the folder is a store, or was one before it lost its marker.
bool is_store_or_its_remains(const Location& folder);

/// A store that may be too damaged to open, under the writer's lock, for a repair or a restore. It
/// makes a missing marker and missing folders again.
class SalvagedStore {
 public:
  /// Throws kBusy if the store has a writer.
  explicit SalvagedStore(const Path& store);

  const StoreFolder& folder() const { return folder_; }
  /// Makes the state the store's, and frees what that does not need.
  void install(StoreState& state);
  /// What was wrong with the marker, until install().
  const std::string& marker_damage() const { return marker_damage_; }

  /// The latest state that either copy has, with any loss of its log.
  StoreState read_state() const;

 private:
  StoreFolder folder_;
  WriterLock lock_;
  std::string marker_damage_;
};

}  // namespace edgeloam::storage
