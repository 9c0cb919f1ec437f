#include "storage/catalog/published.h"

#include <string>

#include "storage/base/fail.h"
#include "storage/catalog/seal.h"
#include "storage/format/store_layout.h"
#include "storage/io/file_system.h"

namespace edgeloam::storage {
namespace {

constexpr std::size_t kNameDigits = 12;

}  // namespace

std::vector<Path> list_snapshots(const Path& store) {
  std::vector<Path> folders;
  for (const std::string& name : list_folder(store / kSnapshotsFolder)) {
    if (name.size() == kNameDigits && name.find_first_not_of("0123456789") == std::string::npos) {
      folders.push_back(store / kSnapshotsFolder / name);
    }
  }
  return folders;
}

Path publish(const Path& store, Catalog& catalog, const CatalogContents& sealed) {
  FileSystem& files = FileSystem::current();
  const Path snapshots = store / kSnapshotsFolder;
  const Path staging = snapshots / "next";
  files.remove_tree(staging);
  catalog.checkpoint(staging);
  write_seal(staging, sealed.segment_paths());

  const std::vector<Path> earlier = list_snapshots(store);
  const std::uint64_t number = earlier.empty() ? 1 : std::stoull(earlier.back().filename()) + 1;
  Path folder = snapshots / fmt::format("{:0{}}", number, kNameDigits);
  files.rename(staging, folder);
  files.sync_folder(snapshots);
  return folder;
}

std::optional<SnapshotPin> SnapshotPin::of(const Path& folder) {
  std::optional<File> lock = File::open_if_present(folder);
  if (!lock) return std::nullopt;
  lock->lock(LockKind::kShared);
  // The writer renames a snapshot before it removes it, and never uses a number again.
  if (!path_exists(folder)) return std::nullopt;
  return SnapshotPin(std::move(*lock));
}

SnapshotPin SnapshotPin::latest(const Path& store) {
  // A listing can miss both a snapshot that goes and the one that replaces it.
  constexpr int kAttempts = 1000;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const std::vector<Path> folders = list_snapshots(store);
    if (folders.empty()) continue;
    if (auto pin = of(folders.back())) return std::move(*pin);
  }
  fail_damaged(store / kSnapshotsFolder, "it holds no snapshot");
}

CatalogContents SnapshotPin::read() const {
  check_seal(folder());
  return read_catalog(folder());
}

std::optional<File> claim_unpinned(const Path& folder) {
  std::optional<File> lock = File::open_if_present(folder);
  if (lock && !lock->try_lock(LockKind::kExclusive)) lock.reset();
  return lock;
}

}  // namespace edgeloam::storage
