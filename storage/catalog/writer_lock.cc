#include "storage/catalog/writer_lock.h"

#include "storage/base/fail.h"
#include "storage/catalog/format1.h"
#include "storage/format/store_layout.h"

namespace edgeloam::storage {

WriterLock::WriterLock(const StoreFolder& store) : marker_(store.location() / kMarkerFile) {
  marker_.require_locks_to_cross_hosts();
  if (!marker_.try_lock(kWriterByte)) {
    fail(ErrorCode::kBusy,
         "{} already has a writer, and takes one at a time; if that is a server, connect to it or "
         "stop it",
         store.location().string());
  }
  store.check_not_replaced();
}

void WriterLock::renew_marker(const StoreFolder& store) const {
  const File& file = marker_.file();
  const std::string old = file.read_all();
  const std::string text = marker_text();
  if (old == text) return;
  const std::vector<File> others_kept_out =
      old == marker_text(1) ? lock_out_format1_users(store.location()) : std::vector<File>();
  FileSystem& files = FileSystem::current();
  files.write(file, 0, std::as_bytes(std::span(text)));  // in place, since it holds the locks
  files.truncate(file, text.size());
  files.sync(file);
}

bool WriterLock::if_unpinned(std::uint64_t snapshot, const std::function<void()>& work) const {
  if (!marker_.try_lock(snapshot_byte(snapshot))) return false;
  try {
    work();
  } catch (...) {
    marker_.unlock(snapshot_byte(snapshot));
    throw;
  }
  marker_.unlock(snapshot_byte(snapshot));
  return true;
}

}  // namespace edgeloam::storage
