#include "storage/catalog/writer_lock.h"

#include "storage/base/fail.h"
#include "storage/catalog/format1.h"
#include "storage/catalog/install.h"
#include "storage/format/store_layout.h"

namespace edgeloam::storage {
namespace {

[[noreturn]] void fail_has_writer(const Location& store) {
  fail(ErrorCode::kBusy,
       "{} already has a writer, and takes one at a time; if that is a server, connect to it or "
       "stop it",
       store.string());
}

}  // namespace

void refuse_live_writer(const Location& store) {
  const std::optional<File> log = File::open_if_present(store / kCatalogFolder / kLogFile);
  if (log &&
      FileSystem::current().find_lock(*log, LockKind::kShared, {.start = 0, .count = kWholeFile}))
    fail_has_writer(store);
}

WriterLock::WriterLock(const StoreFolder& store) : marker_(store.location() / kMarkerFile) {
  marker_.require_locks_to_cross_hosts();
  if (!marker_.try_lock(kWriterByte)) fail_has_writer(store.location());
  store.check_not_replaced();
  refuse_live_writer(store.location());
  if (marker_.file().read_all() != marker_text())
    format1_locks_ = lock_out_format1_users(store.location());
}

void WriterLock::install(const StoreFolder& store, StoreState& state) {
  storage::install(store.location(), state, [&] {
    store.check_not_replaced();
    if (!has_old_marker()) return;
    const File& file = marker_.file();
    const std::string text = marker_text();
    FileSystem& files = FileSystem::current();
    files.write(file, 0, std::as_bytes(std::span(text)));  // in place, since it holds the locks
    files.truncate(file, text.size());
    files.sync(file);
  });
  format1_locks_.clear();
}

void WriterLock::offer_compaction(bool offered) const {
  offered ? (void)marker_.try_lock(kCompactorByte) : marker_.unlock(kCompactorByte);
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
