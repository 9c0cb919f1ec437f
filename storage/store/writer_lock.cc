#include "storage/store/writer_lock.h"

#include "storage/format/store_layout.h"

namespace edgeloam::storage {

std::optional<WriterLock> WriterLock::try_acquire(const Path& store) {
  File gate = File::open_to_read(store / kSnapshotsFolder);
  gate.lock(LockKind::kExclusive);
  File lock = File::open_to_read(store);
  if (!lock.try_lock(LockKind::kExclusive)) return std::nullopt;
  return WriterLock(std::move(gate), std::move(lock));
}

}  // namespace edgeloam::storage
