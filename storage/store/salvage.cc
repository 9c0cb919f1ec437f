#include "storage/store/salvage.h"

#include <algorithm>

#include "storage/catalog/format1.h"
#include "storage/compaction/garbage.h"
#include "storage/format/store_layout.h"

namespace edgeloam::storage {
namespace {

Location with_a_marker(const Location& store) {
  if (!is_store_or_its_remains(store)) return store;
  Location held = store.held(kMarkerFile);
  if (!path_exists(held / kMarkerFile)) {
    refuse_live_writer(held);
    FileSystem::current().create(held / kMarkerFile);
    FileSystem::current().sync_folder(held);
  }
  return with_own_marker(held);
}

}  // namespace

bool is_store_or_its_remains(const Location& folder) {
  if (path_exists(folder / kMarkerFile)) return true;
  return !path_exists(folder / kUnfinishedMarkerFile) && is_folder(folder / kSegmentsFolder) &&
         (!list_snapshots(folder).empty() || read_head(folder / kCatalogFolder));
}

SalvagedStore::SalvagedStore(const Path& store) : folder_(with_a_marker(store)), lock_(folder_) {
  try {
    read_marker(folder_.marker());
  } catch (const Error& error) {
    if (!is_damage(error)) throw;
    marker_damage_ = error.what();
  }
  for (const char* name : {kSegmentsFolder, kSnapshotsFolder}) {
    if (path_exists(folder_.location() / name)) continue;
    FileSystem::current().make_folder(folder_.location() / name);
    FileSystem::current().sync_folder(folder_.location());
  }
}

void SalvagedStore::install(StoreState& state) {
  lock_.install(folder_, state);
  collect_garbage(folder_, lock_, state);
}

StoreState SalvagedStore::read_state() const {
  const Location& store = folder_.location();
  const std::vector<std::uint64_t> snapshots = list_snapshots(store);
  const std::optional<LogHead> head = read_head(store / kCatalogFolder);
  return read_snapshot(store, std::max({std::uint64_t{1}, snapshots.empty() ? 0 : snapshots.back(),
                                        head ? head->log.snapshot : 0}));
}

}  // namespace edgeloam::storage
