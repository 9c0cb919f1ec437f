#include "storage/catalog/drive_owner.h"

#include <algorithm>

#include "storage/base/fail.h"
#include "storage/catalog/drives.h"
#include "storage/format/store_layout.h"
#include "storage/io/file_system.h"

namespace edgeloam::storage {
namespace {

// The file has these two lines. A path alone would not do: a copy can take the original's place.
struct DriveOwner {
  std::string identity;
  Path store;

  bool operator==(const DriveOwner&) const = default;
};

// The store's own folder may be a mount point, which outlasts the stores that are put in it.
DriveOwner as_owner(const Location& store) {
  return {.identity = folder_identity(store / kSegmentsFolder),
          .store = std::filesystem::canonical(store.path())};
}

std::optional<DriveOwner> read_owner(const Location& drive) {
  const std::optional<File> file = File::open_if_present(drive / kOwnerFile);
  if (!file) return std::nullopt;
  std::string text = file->read_all();
  if (text.ends_with('\n')) text.pop_back();
  const std::size_t end = text.find('\n');
  return DriveOwner{.identity = text.substr(0, end),
                    .store = end == std::string::npos ? "" : text.substr(end + 1)};
}

void write_owner(const Location& drive, const DriveOwner& owner) {
  FileSystem& files = FileSystem::current();
  const Location unfinished = drive / "OWNER.unfinished";
  files.remove_tree(unfinished);
  files.write_synced(unfinished, fmt::format("{}\n{}\n", owner.identity, owner.store.string()));
  files.rename(unfinished, drive / kOwnerFile);
  files.sync_folder(drive);
}

bool has_identity(const Location& store, const std::string& identity) {
  try {
    return folder_identity(store / kSegmentsFolder) == identity;
  } catch (const Error&) {
    return false;
  }
}

// A clone of a whole file system has the identity too, and is told by its path.
bool is_owner(const Location& store, const DriveOwner& owner) {
  return has_identity(store, owner.identity) &&
         (same_file(store, owner.store) || !has_identity(owner.store, owner.identity));
}

std::vector<std::string> segments_in(const Location& drive) {
  std::vector<std::string> names = list_folder(drive);
  std::erase_if(names, [](const std::string& name) { return !segment_id(name); });
  return names;
}

// An outdated copy would take the segments that replaced its own for garbage.
void check_drives_are_whole(const Location& store, const CatalogContents& contents) {
  for (const records::SegmentFile& segment : contents.segments()) {
    const Location file = store / contents.path_of(segment);
    if (segment.folder != 0 && !path_exists(file))
      fail_damaged(file, "the file is missing, as it would be for an outdated copy of the store");
  }
}

}  // namespace

void make_drive(const Location& store, const Path& drive) {
  FileSystem& files = FileSystem::current();
  const Location folder = store / drive;
  files.make_folder(folder);
  if (drive.is_absolute()) write_owner(folder, as_owner(store));
  files.sync_folder(folder.parent());
}

void remove_drive(const Location& store, const Path& drive) {
  FileSystem& files = FileSystem::current();
  const Location folder = store / drive;
  if (!path_exists(folder)) return;
  const std::vector<std::string> segments = segments_in(folder);
  if (drive.is_absolute()) {
    // OWNER comes before the first segment, and goes after the last.
    const std::optional<DriveOwner> owner = read_owner(folder);
    if (owner ? !is_owner(store, *owner) : !segments.empty()) return;
  }
  const auto try_to_sync = [&](const Location& changed) {
    try {
      files.sync_folder(changed);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a full drive must be cleared too
    }
  };
  for (const std::string& name : segments) files.remove(folder / name);
  try_to_sync(folder);
  files.remove_tree(folder);
  try_to_sync(folder.parent());
}

std::optional<std::string> why_not_owner(const Location& store, std::span<const Path> drives) {
  Path original;
  std::string owner_files;
  for (const Path& drive : drives) {
    const auto owner = drive.is_absolute() ? read_owner(drive) : std::nullopt;
    if (!owner || is_owner(store, *owner)) continue;
    original = owner->store;
    owner_files += (owner_files.empty() ? "" : " and ") + (drive / kOwnerFile).string();
  }
  if (owner_files.empty()) return std::nullopt;
  return fmt::format(
      "{} is a copy of the store that was last written at {}, and shares its partitions, so it "
      "cannot be written, and can be read only until that store is compacted: back it up to get a "
      "store of its own; or, if it was moved here and the original is gone, remove {}",
      store.string(), original.string(), owner_files);
}

DriveClaim::DriveClaim(const Location& store, const CatalogContents& published, Purpose purpose) {
  std::vector<Path> drives = published.drives();
  if (drives.empty()) return;
  // An empty subfolder that is to be mended is the operator's word that its drive is lost.
  const auto is_there = [&](const Path& drive) { return path_exists(store / drive); };
  if (purpose == Purpose::kWrite || !std::ranges::all_of(drives, is_there))
    check_drives(store, published);
  std::erase_if(drives, [](const Path& drive) { return drive.is_relative(); });

  if (const auto why = why_not_owner(store, drives)) throw Error(ErrorCode::kAlreadyExists, *why);
  // The locks keep a running writer safe even if its OWNER files are removed.
  for (const Path& drive : drives) {
    const LockFile& lock = locks_.emplace_back(store / drive / kDriveLockFile);
    if (!lock.try_lock({.start = 0, .count = 1})) {
      fail(ErrorCode::kBusy, "the writer of another copy of {} is using {}", store.string(),
           drive.string());
    }
  }
  const auto may_be_anothers = [](const Path& drive) {
    return !read_owner(drive) && !segments_in(drive).empty();
  };
  if (purpose == Purpose::kWrite || std::ranges::any_of(drives, may_be_anothers))
    check_drives_are_whole(store, published);

  const DriveOwner self = as_owner(store);
  for (const Path& drive : drives) {
    const std::optional<DriveOwner> owner = read_owner(drive);
    try {
      if (owner != self) write_owner(store / drive, self);
    } catch (const Error&) {
      // A renamed store's path can wait, so that a full drive does not lock out what would free it.
      if (!owner) throw;
    }
  }
}

}  // namespace edgeloam::storage
