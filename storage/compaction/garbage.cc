#include "storage/compaction/garbage.h"

#include <set>
#include <string>

#include "storage/catalog/drives.h"
#include "storage/catalog/published.h"
#include "storage/catalog/seal.h"
#include "storage/format/store_layout.h"
#include "storage/io/file_system.h"

namespace edgeloam::storage {
namespace {

std::vector<Path> segments_outside(const Path& store, std::span<const Path> drives,
                                   std::span<const Path> snapshots,
                                   const std::vector<std::string>& others_named = {}) {
  std::set<Path> named;
  for (const std::string& segment : others_named) named.insert(store / segment);
  for (const Path& snapshot : snapshots) {
    for (const std::string& segment : read_seal(snapshot).segments) named.insert(store / segment);
  }
  std::vector<Path> others;
  const auto look_in = [&](const Path& folder) {
    for (const std::string& name : list_folder(folder)) {
      if (segment_id(name) && !named.contains(folder / name)) others.push_back(folder / name);
    }
  };
  look_in(store / kSegmentsFolder);
  for (const Path& drive : drives) look_in(store / drive);
  return others;
}

}  // namespace

bool collect_garbage(const Path& store, const CatalogContents& live,
                     std::int64_t first_unfinished) {
  check_drives(store, live);
  FileSystem& files = FileSystem::current();
  const Path trash = store / kSnapshotsFolder / "trash";
  files.remove_tree(trash);
  std::vector<Path> kept = list_snapshots(store);
  const Path latest = SnapshotPin::latest(store).folder();
  std::erase_if(kept, [&](const Path& snapshot) {
    const auto claim = snapshot != latest ? claim_unpinned(snapshot) : std::nullopt;
    if (!claim) return false;
    files.rename(snapshot, trash);
    files.sync_folder(trash.parent_path());  // or a crash could bring back half of it
    files.remove_tree(trash);
    return true;
  });
  for (const Path& segment : segments_outside(store, live.drives(), kept, live.segment_paths())) {
    if (segment_id(segment.filename().string()) < first_unfinished) files.remove(segment);
  }
  return kept.size() > 1;
}

Garbage measure_garbage(const Path& store, std::span<const Path> drives) {
  Garbage garbage;
  for (const Path& snapshot : list_snapshots(store)) {
    if (!claim_unpinned(snapshot) && path_exists(snapshot)) ++garbage.pinned_snapshots;
  }
  const SnapshotPin latest = SnapshotPin::latest(store);
  for (const Path& snapshot : list_snapshots(store)) {
    if (snapshot < latest.folder()) garbage.bytes += bytes_under(snapshot);
  }
  for (const Path& segment : segments_outside(store, drives, {&latest.folder(), 1})) {
    if (const auto file = File::open_if_present(segment)) garbage.bytes += file->size();
  }
  return garbage;
}

}  // namespace edgeloam::storage
