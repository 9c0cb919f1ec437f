#include "storage/compaction/garbage.h"

#include <map>
#include <optional>
#include <string>

#include "storage/catalog/drives.h"
#include "storage/catalog/seal.h"
#include "storage/format/store_layout.h"

namespace edgeloam::storage {
namespace {

// The ids of the segments that lie there, by their paths as a seal has them.
std::map<std::string, std::int64_t> find_segments(const Location& store,
                                                  std::span<const Path> drives) {
  std::map<std::string, std::int64_t> found;
  const auto look_in = [&](const Path& folder) {
    for (const std::string& name : list_folder(store / folder)) {
      if (const auto id = segment_id(name)) found[folder / name] = *id;
    }
  };
  look_in(kSegmentsFolder);
  for (const Path& drive : drives) look_in(drive);
  return found;
}

std::optional<std::vector<std::string>> segments_of(const Location& store, std::uint64_t snapshot) {
  try {
    return read_seal(snapshot_folder(store, snapshot)).segments;
  } catch (const Error& error) {
    if (!is_damage(error)) throw;
    return std::nullopt;
  }
}

}  // namespace

bool collect_garbage(const StoreFolder& store, const WriterLock& lock, const StoreState& latest,
                     std::int64_t first_unfinished) {
  const Location& folder = store.location();
  store.check_not_replaced();
  check_drives(folder, latest.catalog);
  FileSystem& files = FileSystem::current();
  for (const char* leftover : {kTrashFolder, kNextSnapshotFolder, kNextCatalogFolder})
    files.remove_tree(folder / leftover);

  std::map<std::string, std::int64_t> unnamed = find_segments(folder, latest.catalog.drives());
  store.check_not_replaced();  // with its marker gone, those may be another writer's
  for (const std::string& segment : latest.catalog.segment_paths()) unnamed.erase(segment);
  bool kept_one = false;
  std::int64_t first_unknown = 0;
  for (const std::uint64_t snapshot : list_snapshots(folder)) {
    const bool is_old = snapshot < latest.snapshot;
    if (is_old && lock.if_unpinned(snapshot, [&] {
          files.rename(snapshot_folder(folder, snapshot), folder / kTrashFolder);
        })) {
      files.sync_folder(folder / kSnapshotsFolder);  // or a crash could bring back half of it
      files.remove_tree(folder / kTrashFolder);
      continue;
    }
    kept_one |= is_old;
    const auto named = segments_of(folder, snapshot);
    if (!named && is_old) first_unknown = latest.catalog.manifest.next_segment_id;
    for (const std::string& segment : named.value_or(std::vector<std::string>()))
      unnamed.erase(segment);
  }
  for (const auto& [segment, id] : unnamed) {
    if (id >= first_unknown && id < first_unfinished) files.remove(folder / segment);
  }
  return kept_one;
}

std::int64_t first_unused_segment_id(const Location& store, std::span<const Path> drives) {
  std::int64_t unused = 1;
  for (const auto& [segment, id] : find_segments(store, drives)) unused = std::max(unused, id + 1);
  return unused;
}

Garbage measure_garbage(const StoreFolder& store, std::span<const Path> drives) {
  const Location& folder = store.location();
  Garbage garbage;
  const std::vector<std::uint64_t> snapshots = list_snapshots(folder);
  for (const std::uint64_t snapshot : snapshots) {
    garbage.pinned_snapshots += store.is_pinned(snapshot) ? 1 : 0;
    if (snapshot != snapshots.back())
      garbage.bytes += bytes_under(snapshot_folder(folder, snapshot));
  }
  const auto named = snapshots.empty() ? std::nullopt : segments_of(folder, snapshots.back());
  if (!named) return garbage;
  std::map<std::string, std::int64_t> unnamed = find_segments(folder, drives);
  for (const std::string& segment : *named) unnamed.erase(segment);
  for (const auto& [segment, id] : unnamed) {
    if (const auto status = status_of(folder / segment)) garbage.bytes += status->st_size;
  }
  return garbage;
}

}  // namespace edgeloam::storage
