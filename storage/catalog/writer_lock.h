#pragma once

#include <cstdint>
#include <functional>

#include "storage/catalog/store_folder.h"
#include "storage/io/lock_file.h"

namespace edgeloam::storage {

/// The right to change a store. It holds against every host that shares the file system.
class WriterLock {
 public:
  /// Throws kBusy if the store has a writer, and kUnsupported where locks do not cross hosts.
  explicit WriterLock(const StoreFolder& store);

  /// Makes the marker name this version's format, durably, so that older versions keep out.
  void renew_marker(const StoreFolder& store) const;
  /// Calls `work` unless the snapshot is pinned, and lets nobody pin it meanwhile.
  bool if_unpinned(std::uint64_t snapshot, const std::function<void()>& work) const;

 private:
  LockFile marker_;
};

}  // namespace edgeloam::storage
