#include "storage/catalog/new_store.h"

#include <algorithm>
#include <random>
#include <string>
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/drive_owner.h"
#include "storage/catalog/drives.h"
#include "storage/catalog/published.h"
#include "storage/catalog/seal.h"
#include "storage/format/store_layout.h"
#include "storage/io/file_system.h"

namespace edgeloam::storage {
namespace {

// Each ends in a zero byte, so one that a kill cut short is left out.
std::vector<Path> unfinished_drives(const Path& store) {
  const std::optional<File> file = File::open_if_present(store / kUnfinishedDrivesFile);
  const std::string text = file ? file->read_all() : "";
  std::vector<Path> drives;
  for (std::size_t at = 0, end = 0; (end = text.find('\0', at)) != text.npos; at = end + 1) {
    const Path drive = text.substr(at, end - at);
    if (drive.filename().string().starts_with(kDrivePrefix)) drives.push_back(drive);
  }
  return drives;
}

}  // namespace

NewStore::NewStore(Path folder) : folder_(std::move(folder)) {
  try {
    claim_folder();
    FileSystem& files = FileSystem::current();
    files.write_synced(folder_ / kUnfinishedMarkerFile, marker_text());
    files.sync_folder(folder_);
    files.make_folder(folder_ / kSegmentsFolder);
    files.make_folder(folder_ / kSnapshotsFolder);
  } catch (...) {
    abandon();
    throw;
  }
}

NewStore::~NewStore() { abandon(); }

void NewStore::claim_folder() {
  const bool is_new = !path_exists(folder_);
  if (is_new) FileSystem::current().make_folder(folder_);
  if (!std::filesystem::is_directory(folder_)) {
    fail(ErrorCode::kAlreadyExists, "{} is a file, and a store needs a new folder, named first",
         folder_.string());
  }
  const bool locked = lock_.emplace(File::open_to_read(folder_)).try_lock(LockKind::kExclusive);
  if (path_exists(folder_ / kMarkerFile)) {
    fail(ErrorCode::kAlreadyExists,
         "{} already holds a store: append to it, remove it, or name another folder",
         folder_.string());
  }
  if (!locked) fail(ErrorCode::kBusy, "another process is creating {}", folder_.string());
  made_folder_ = is_new;

  if (!path_exists(folder_ / kUnfinishedMarkerFile) &&
      std::ranges::any_of(list_folder(folder_), [](auto& name) { return name != "lost+found"; })) {
    fail(ErrorCode::kAlreadyExists, "{} is not empty, and a store needs a folder of its own",
         folder_.string());
  }
  drives_ = unfinished_drives(folder_);
  owns_contents_ = true;
  remove_contents();
}

void NewStore::add_drives(std::span<const Path> folders, records::Manifest& manifest) {
  if (folders.empty()) return;
  drives_ = name_drives(folder_, folders);
  std::string list;
  for (const Path& drive : drives_) list += drive.string() + '\0';
  // Nothing is made outside the store until a crash would leave the way to it.
  FileSystem& files = FileSystem::current();
  files.write_synced(folder_ / kUnfinishedDrivesFile, list);
  files.sync_folder(folder_);
  if (made_folder_) files.sync_folder(folder_ / "..");
  for (const Path& drive : drives_) {
    make_drive(folder_, drive);
    manifest.folders.push_back(drive);
  }
}

void NewStore::remove_contents() {
  FileSystem& files = FileSystem::current();
  for (const Path& drive : drives_) remove_drive(folder_, drive);
  drives_.clear();
  // The marker goes last: it is what says that the rest is ours to remove.
  for (const char* name : {kUnfinishedDrivesFile, kSegmentsFolder, kSnapshotsFolder, kCatalogFolder,
                           kUnfinishedMarkerFile}) {
    files.remove_tree(folder_ / name);
  }
}

void NewStore::abandon() noexcept {
  if (!owns_contents_) return;
  try {
    FileSystem& files = FileSystem::current();
    files.remove_tree(folder_ / kMarkerFile);
    remove_contents();
    if (made_folder_) files.remove(folder_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The error that led here is the one to report, and the next attempt clears what is left.
  }
}

void NewStore::finish(CatalogContents contents) {
  std::random_device entropy;
  contents.manifest.store_id = std::uniform_int_distribution<std::int64_t>()(entropy);
  FileSystem& files = FileSystem::current();
  files.sync_folder(folder_ / kSegmentsFolder);
  for (const Path& drive : drives_) files.sync_folder(folder_ / drive);
  {
    Catalog catalog = Catalog::create(folder_ / kCatalogFolder);
    catalog.put(contents);
    publish(folder_, catalog, contents);
  }
  write_seal(folder_ / kCatalogFolder, {});
  files.sync_folder(folder_);
  files.rename(folder_ / kUnfinishedMarkerFile, folder_ / kMarkerFile);
  files.sync_folder(folder_);
  if (made_folder_) files.sync_folder(folder_ / "..");
  owns_contents_ = false;
  try {
    files.remove_tree(folder_ / kUnfinishedDrivesFile);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): in a finished store it has no effect
  }
}

}  // namespace edgeloam::storage
