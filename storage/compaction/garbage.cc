#include "storage/compaction/garbage.h"

#include <map>
#include <optional>
#include <set>
#include <string>

#include "storage/catalog/drives.h"
#include "storage/catalog/kept.h"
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
  const auto kept = kept_snapshots(latest.catalog.manifest.settings);
  // A shard may have to go back to an earlier snapshot.
  const bool is_decided = !path_exists(folder / kUndecidedFile);
  bool kept_one = false;
  std::int64_t first_unknown = 0;
  for (const std::uint64_t snapshot : list_snapshots(folder)) {
    const bool is_old = snapshot < latest.snapshot;
    if (is_old && is_decided && !kept.contains(snapshot) && lock.if_unpinned(snapshot, [&] {
          files.rename(snapshot_folder(folder, snapshot), folder / kTrashFolder);
        })) {
      files.sync_folder(folder / kSnapshotsFolder);  // or a crash could bring back half of it
      files.remove_tree(folder / kTrashFolder);
      continue;
    }
    kept_one |= is_old && !kept.contains(snapshot);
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

Garbage measure_garbage(const StoreFolder& store, std::span<const Path> drives,
                        const records::Settings& settings) {
  const Location& folder = store.location();
  Garbage garbage;
  const std::vector<std::uint64_t> snapshots = list_snapshots(folder);
  if (snapshots.empty()) return garbage;
  const auto named = segments_of(folder, snapshots.back());
  std::map<std::string, std::uint64_t> spare;  // the sizes of what the latest has no use for
  for (const auto& [segment, id] : find_segments(folder, drives)) {
    if (const auto status = named ? status_of(folder / segment) : std::nullopt)
      spare[segment] = used_bytes(*status);
  }
  for (const std::string& segment : named.value_or(std::vector<std::string>()))
    spare.erase(segment);
  for (const std::uint64_t old : std::span(snapshots).first(snapshots.size() - 1))
    spare[std::to_string(old)] = bytes_under(snapshot_folder(folder, old));

  const auto bytes_of = [&](const std::vector<std::uint64_t>& numbers) {
    std::set<std::string> files;
    for (const std::uint64_t number : numbers) {
      files.insert(std::to_string(number));
      for (std::string& segment : segments_of(folder, number).value_or(std::vector<std::string>()))
        files.insert(std::move(segment));
    }
    std::uint64_t bytes = 0;
    for (const std::string& file : files) bytes += spare.contains(file) ? spare.at(file) : 0;
    return bytes;
  };
  std::vector<std::uint64_t> kept;
  const std::vector<records::PastSnapshot> retained = retained_now(settings);
  kept.reserve(retained.size());
  for (const records::PastSnapshot& past : retained) kept.push_back(past.snapshot);
  if (!kept.empty())
    garbage.holds.push_back({.kind = HoldKind::kRetention,
                             .commit = retained[0].sealed_commit,
                             .bytes = bytes_of(kept)});
  for (const records::Tag& tag : settings.tags) {
    kept.push_back(tag.snapshot);
    garbage.holds.push_back(
        {.name = tag.name, .commit = tag.commit, .bytes = bytes_of({kept.back()})});
  }
  for (const std::uint64_t snapshot : snapshots) {
    if (!store.is_pinned(snapshot)) continue;
    ++garbage.pinned_snapshots;
    if (snapshot == snapshots.back()) continue;
    const std::optional<LogHead> head = read_head(snapshot_folder(folder, snapshot));
    garbage.holds.push_back({.kind = HoldKind::kSnapshot,
                             .commit = head ? static_cast<std::int64_t>(head->commit) : 0,
                             .bytes = bytes_of({snapshot})});
  }
  for (const auto& [file, bytes] : spare) garbage.bytes += bytes;
  garbage.bytes -= bytes_of(kept);
  return garbage;
}

}  // namespace edgeloam::storage
