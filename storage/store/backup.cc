#include "storage/store/backup.h"

#include <utility>

#include "storage/base/fail.h"
#include "storage/base/random_id.h"
#include "storage/catalog/drive_owner.h"
#include "storage/catalog/drives.h"
#include "storage/catalog/new_store.h"
#include "storage/compaction/garbage.h"
#include "storage/format/segment_scan.h"
#include "storage/format/store_layout.h"
#include "storage/runtime/scheduler.h"
#include "storage/store/salvage.h"

namespace edgeloam::storage {
namespace {

// A store's latest state, which stays on its drives while this lasts.
struct Original {
  explicit Original(const StoreFolder& store) : folder(store.location()) {
    read_marker(store.marker());
    pin = catch_up(store, state);
    receipts_of(folder, state);
    check_drives(folder, state.catalog);
  }

  Location folder;
  StoreState state;
  std::shared_ptr<const SnapshotPin> pin;
};

// `catalog` is the original's, but for where each segment lies.
void copy_segments(const Original& original, const Location& store, const CatalogContents& catalog,
                   const Runtime& runtime, const ProgressHandler& on_progress) {
  const std::vector<records::SegmentFile> from = original.state.catalog.segments();
  const std::vector<records::SegmentFile> to = catalog.segments();
  ProgressMeter progress(on_progress, "copying", total_pages(from));
  runtime.workers().for_each(from.size(), [&](std::size_t i, unsigned /*worker*/) {
    copy_segment(Segment(original.folder / original.state.catalog.path_of(from[i]), from[i]),
                 store / catalog.path_of(to[i]), progress);
  });
}

// It deals the partitions among the drives in turn.
CatalogContents placed_on(CatalogContents catalog, std::span<const Path> drives) {
  catalog.manifest.folders = {kSegmentsFolder};
  catalog.manifest.folders.insert(catalog.manifest.folders.end(), drives.begin(), drives.end());
  std::size_t turn = 0;
  for (auto& [key, partitions] : catalog.partitions) {
    for (records::Partition& partition : partitions)
      partition.segment.folder = drive_folder(catalog.manifest, turn++).index;
  }
  return catalog;
}

void copy_to_new_store(Original original, const Path& destination, const Runtime& runtime,
                       const ProgressHandler& on_progress) {
  NewStore copy(destination, original.folder);
  CatalogContents catalog = placed_on(original.state.catalog, {});
  copy_segments(original, copy.location(), catalog, runtime, on_progress);
  original.state.catalog = std::move(catalog);
  copy.finish(std::move(original.state));
}

}  // namespace

void back_up_store(const StoreFolder& store, const History::Point& expected,
                   const Path& destination, const Runtime& runtime,
                   const ProgressHandler& on_progress) {
  Original original(store);
  if (!original.state.history.includes(expected)) fail_replaced(store.location());
  copy_to_new_store(std::move(original), destination, runtime, on_progress);
}

void restore_store(const Path& store, const Path& backup, const Runtime& runtime,
                   const ProgressHandler& on_progress) {
  if (same_file(store, backup))
    fail(ErrorCode::kInvalidArgument, "{} cannot be restored from itself", store.string());
  Original original{StoreFolder(backup)};
  if (!is_store_or_its_remains(store))
    return copy_to_new_store(std::move(original), store, runtime, on_progress);

  SalvagedStore target(store);
  const Location& folder = target.folder().location();
  CatalogContents replaced;
  try {
    replaced = target.read_state().catalog;
  } catch (const Error& error) {
    if (!is_damage(error)) throw;  // with no catalog, nothing says which drives it had
  }
  const DriveClaim drives(folder, replaced, DriveClaim::Purpose::kMend);
  CatalogContents catalog = placed_on(original.state.catalog, replaced.drives());
  std::int64_t& next_id = catalog.manifest.next_segment_id = std::max(
      replaced.manifest.next_segment_id, first_unused_segment_id(folder, replaced.drives()));
  CatalogContents::for_each_segment(catalog, [&](records::SegmentFile& segment) {
    segment.name = segment_name(segment.id = next_id++);
  });

  FileSystem& files = FileSystem::current();
  try {
    copy_segments(original, folder, catalog, runtime, on_progress);
    for (const std::string& written : catalog.manifest.folders) files.sync_folder(folder / written);
  } catch (...) {
    for (const std::string& segment : catalog.segment_paths()) files.remove_tree(folder / segment);
    throw;
  }
  StoreState& state = original.state;
  state.snapshot = 0;
  state.catalog = std::move(catalog);
  state.history = History(random_id());
  target.install(state);
}

}  // namespace edgeloam::storage
