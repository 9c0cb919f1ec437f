#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "storage/catalog/store_state.h"
#include "storage/io/lock_file.h"

namespace edgeloam::storage {

/// The right to change a store. It holds against every host that shares the file system.
class WriterLock {
 public:
  /// Throws kBusy if the store has a writer, and kUnsupported where locks do not cross hosts.
  explicit WriterLock(const StoreFolder& store);

  /// Whether the marker does not name this version's format.
  bool has_old_marker() const { return !format1_locks_.empty(); }
  /// As install() does. Older versions are kept out from the last moment on, so that they still
  /// open a store whose migration found the disk full.
  void install(const StoreFolder& store, StoreState& state);
  /// Calls `work` unless the snapshot is pinned, and lets nobody pin it meanwhile.
  bool if_unpinned(std::uint64_t snapshot, const std::function<void()>& work) const;

  /// Shows readers whether it pays to ask for one.
  void offer_compaction(bool offered) const;

 private:
  LockFile marker_;
  std::vector<File> format1_locks_;
};

/// Throws kBusy if a writer has the store's log, which shows even where the marker was removed.
void refuse_live_writer(const Location& store);

}  // namespace edgeloam::storage
