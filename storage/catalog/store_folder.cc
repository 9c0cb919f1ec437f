#include "storage/catalog/store_folder.h"

#include <bit>

#include "storage/base/fail.h"
#include "storage/format/store_layout.h"
#include "storage/io/lock_file.h"

namespace edgeloam::storage {
namespace {

Location held_store(const Location& store) {
  require_marker(store);
  return store.is_anchored() ? store : store.held(kMarkerFile);
}

}  // namespace

StoreFolder::StoreFolder(const Location& store)
    : location_(held_store(store)),
      marker_in_folder_(location_ / kMarkerFile),
      marker_by_path_(marker_in_folder_.path()),
      marker_(File::open_to_read(marker_in_folder_)),
      marker_status_(marker_.status()) {}

void StoreFolder::check_not_replaced() const {
  if (leads_to(marker_by_path_, marker_status_) && leads_to(marker_in_folder_, marker_status_))
    return;
  const bool is_there = marker_.is_at(marker_in_folder_);
  std::error_code unreachable;  // a process may have given up its rights since it opened the store
  const bool has_successor =
      exists(marker_by_path_.path(), unreachable) && !leads_to(marker_by_path_, marker_status_);
  if (has_successor || (!is_there && path_exists(marker_in_folder_))) fail_replaced(location_);
  if (!is_there) fail(ErrorCode::kNotFound, "{} was removed while it was open", location_.string());
}

std::shared_ptr<const SnapshotPin> StoreFolder::pin(std::uint64_t number) const {
  const std::scoped_lock lock(mutex_);
  std::erase_if(pins_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<const SnapshotPin> pin = pins_[number].lock();
  if (pin) return pin;
  std::optional<File> file = lock_snapshots(number, 1);
  if (!file) return nullptr;
  pins_[number] = pin = std::make_shared<const SnapshotPin>(SnapshotPin{number, std::move(*file)});
  return pin;
}

std::optional<File> StoreFolder::pin_from(std::uint64_t number) const {
  return lock_snapshots(number, kWholeFile);
}

// The writer locks a snapshot only to remove it, and never uses its number again. Where the mount
// has no locks, no writer can open the store through it.
std::optional<File> StoreFolder::lock_snapshots(std::uint64_t first, std::uint64_t count) const {
  std::optional<File> file = File::open_if_present(marker_in_folder_);
  if (!file ||
      FileSystem::current().lock(*file, LockKind::kShared,
                                 {.start = snapshot_byte(first).start, .count = count}) ==
          LockResult::kBusy ||
      !path_exists(snapshot_folder(location_, first)))
    return std::nullopt;
  return file;
}

bool StoreFolder::is_pinned(std::uint64_t number) const {
  return FileSystem::current()
      .find_lock(marker_, LockKind::kExclusive, snapshot_byte(number))
      .has_value();
}

bool StoreFolder::has_compactor() const {
  return FileSystem::current().find_lock(marker_, LockKind::kShared, kCompactorByte).has_value();
}

File StoreFolder::request_compaction(std::uint64_t edits) const {
  File file = File::open_to_read(marker_in_folder_);
  FileSystem::current().lock(file, LockKind::kShared,
                             {.start = kRequestBytes.start + std::bit_width(edits), .count = 1});
  return file;
}

std::optional<std::uint64_t> StoreFolder::requested_limit() const {
  const auto byte = FileSystem::current().find_lock(marker_, LockKind::kExclusive, kRequestBytes);
  if (!byte) return std::nullopt;
  return (std::uint64_t{1} << (*byte - kRequestBytes.start)) / 2 + 1;
}

void fail_replaced(const Location& store) {
  fail(ErrorCode::kNotFound,
       "{} was replaced by another store, or by an older copy of itself: open it again, or "
       "restart the server that has it",
       store.string());
}

}  // namespace edgeloam::storage
