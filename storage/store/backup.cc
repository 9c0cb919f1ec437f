#include "storage/store/backup.h"

#include <utility>

#include "storage/base/fail.h"
#include "storage/base/random_id.h"
#include "storage/catalog/drive_owner.h"
#include "storage/catalog/drives.h"
#include "storage/catalog/new_store.h"
#include "storage/format/segment_scan.h"
#include "storage/format/store_layout.h"
#include "storage/store/salvage.h"

namespace edgeloam::storage {
namespace {

// The state comes to name the mirror's segments.
BackupSummary copy_segments(Original& original, Mirror mirror, const ProgressHandler& on_progress) {
  StoreState& state = original.state;
  state.catalog = mirror.run(state.catalog, original.fetch, original.workers, on_progress);
  state.snapshot = 0;
  mirror.summary.commit = static_cast<std::int64_t>(state.last_commit());
  return mirror.summary;
}

BackupSummary update_backup(Original& original, const Path& destination,
                            const ProgressHandler& on_progress) {
  if (!original.folder.empty() && same_file(original.folder, destination))
    fail(ErrorCode::kInvalidArgument, "{} cannot be its own backup", original.name);
  StoreState& state = original.state;
  SalvagedStore target(destination);
  const Location& folder = target.folder().location();
  StoreState old = target.read_state();
  const std::optional<Position> position = old.position_at(old.last_commit());
  if (old.is_format1() || !position || position != state.position_at(old.last_commit())) {
    fail(ErrorCode::kAlreadyExists,
         "{} is not an earlier backup of {}, or has commits of its own: name a new folder",
         destination.string(), original.name);
  }
  const DriveClaim drives(folder, old.catalog, DriveClaim::Purpose::kMend);
  const BackupSummary summary = copy_segments(original, {folder, old.catalog}, on_progress);
  state.history = std::move(old.history);
  state.history.add_step(random_id());
  target.install(state);
  return summary;
}

}  // namespace

void require_decided(const Location& store) {
  if (!path_exists(store / kUndecidedFile)) return;
  fail(ErrorCode::kBusy,
       "{} is in the middle of a commit, which the other shards may lack: wait for that, or after "
       "a crash open the shards to write",
       store.string());
}

Original original_in(const Location& store, PinnedState pinned, const Runtime& runtime) {
  require_decided(store);
  receipts_of(store, pinned.state);
  check_drives(store, pinned.state.catalog);
  const auto fetch = [store, catalog = pinned.state.catalog](const records::SegmentFile& segment,
                                                             const Location& to,
                                                             ProgressMeter& progress) {
    copy_segment(Segment(store / catalog.path_of(segment), segment), to, progress);
  };
  return {store.string(), std::move(pinned.state), fetch, runtime.workers(),
          store,          std::move(pinned.pin)};
}

BackupSummary back_up(Original original, const Path& destination, bool incremental,
                      const ProgressHandler& on_progress) {
  if (path_exists(destination / kMarkerFile)) {
    if (incremental) return update_backup(original, destination, on_progress);
    fail(ErrorCode::kAlreadyExists,
         "{} already holds a store: name another folder, or make the backup incremental",
         destination.string());
  }
  NewStore copy(destination, original.folder);
  const BackupSummary summary = copy_segments(original, {copy.location()}, on_progress);
  copy.finish(std::move(original.state));
  return summary;
}

void restore_store(const Path& store, const Path& backup, const Runtime& runtime,
                   const ProgressHandler& on_progress) {
  if (same_file(store, backup))
    fail(ErrorCode::kInvalidArgument, "{} cannot be restored from itself", store.string());
  const StoreFolder source(backup);
  read_marker(source.marker());
  PinnedState latest;
  latest.pin = catch_up(source, latest.state);
  Original original = original_in(source.location(), std::move(latest), runtime);
  if (!is_store_or_its_remains(store)) {
    back_up(std::move(original), store, /*incremental=*/false, on_progress);
    return;
  }

  SalvagedStore target(store);
  const Location& folder = target.folder().location();
  CatalogContents replaced;
  try {
    replaced = target.read_state().catalog;
  } catch (const Error& error) {
    if (!is_damage(error)) throw;  // with no catalog, nothing says which drives it had
  }
  const DriveClaim drives(folder, replaced, DriveClaim::Purpose::kMend);
  // None of its segments is kept, since damage may be why it is restored.
  Mirror mirror{.store = folder};
  records::Manifest& own = mirror.own.manifest;
  own.folders = replaced.manifest.folders;
  own.next_segment_id = replaced.manifest.next_segment_id;
  own.settings = replaced.manifest.settings;
  own.settings.retained.clear();
  copy_segments(original, std::move(mirror), on_progress);
  original.state.history = History(random_id());
  target.install(original.state);
}

}  // namespace edgeloam::storage
