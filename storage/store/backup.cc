#include "storage/store/backup.h"

#include <utility>

#include "storage/base/fail.h"
#include "storage/base/random_id.h"
#include "storage/catalog/drive_owner.h"
#include "storage/catalog/drives.h"
#include "storage/catalog/new_store.h"
#include "storage/format/segment_scan.h"
#include "storage/format/store_layout.h"
#include "storage/store/mirror.h"
#include "storage/store/salvage.h"

namespace edgeloam::storage {
namespace {

// The state comes to name the mirror's segments.
BackupSummary copy_segments(const Location& original, StoreState& state, Mirror mirror,
                            const Runtime& runtime, const ProgressHandler& on_progress) {
  receipts_of(original, state);
  check_drives(original, state.catalog);
  const auto fetch = [&](const records::SegmentFile& segment, const Location& to,
                         ProgressMeter& progress) {
    copy_segment(Segment(original / state.catalog.path_of(segment), segment), to, progress);
  };
  state.catalog = mirror.run(state.catalog, fetch, runtime.workers(), on_progress);
  state.snapshot = 0;
  mirror.summary.commit = static_cast<std::int64_t>(state.last_commit());
  return mirror.summary;
}

BackupSummary update_backup(const Location& store, StoreState& state, const Path& destination,
                            const Runtime& runtime, const ProgressHandler& on_progress) {
  if (same_file(store, destination))
    fail(ErrorCode::kInvalidArgument, "{} cannot be its own backup", store.string());
  SalvagedStore target(destination);
  const Location& folder = target.folder().location();
  StoreState old = target.read_state();
  const std::optional<Position> position = old.position_at(old.last_commit());
  if (old.is_format1() || !position || position != state.position_at(old.last_commit())) {
    fail(ErrorCode::kAlreadyExists,
         "{} is not an earlier backup of {}, or has commits of its own: name a new folder",
         destination.string(), store.string());
  }
  const DriveClaim drives(folder, old.catalog, DriveClaim::Purpose::kMend);
  const BackupSummary summary =
      copy_segments(store, state, {folder, old.catalog}, runtime, on_progress);
  state.history = std::move(old.history);
  state.history.add_step(random_id());
  target.install(state);
  return summary;
}

}  // namespace

BackupSummary back_up_store(const Location& store, PinnedState original, const Path& destination,
                            bool incremental, const Runtime& runtime,
                            const ProgressHandler& on_progress) {
  if (path_exists(destination / kMarkerFile)) {
    if (incremental) return update_backup(store, original.state, destination, runtime, on_progress);
    fail(ErrorCode::kAlreadyExists,
         "{} already holds a store: name another folder, or make the backup incremental",
         destination.string());
  }
  NewStore copy(destination, store);
  const BackupSummary summary =
      copy_segments(store, original.state, {copy.location()}, runtime, on_progress);
  copy.finish(std::move(original.state));
  return summary;
}

void restore_store(const Path& store, const Path& backup, const Runtime& runtime,
                   const ProgressHandler& on_progress) {
  if (same_file(store, backup))
    fail(ErrorCode::kInvalidArgument, "{} cannot be restored from itself", store.string());
  const StoreFolder source(backup);
  read_marker(source.marker());
  PinnedState original;
  original.pin = catch_up(source, original.state);
  if (!is_store_or_its_remains(store)) {
    back_up_store(source.location(), std::move(original), store, /*incremental=*/false, runtime,
                  on_progress);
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
  copy_segments(source.location(), original.state, std::move(mirror), runtime, on_progress);
  original.state.history = History(random_id());
  target.install(original.state);
}

}  // namespace edgeloam::storage
