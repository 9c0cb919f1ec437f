#include "storage/catalog/new_store.h"

#include <fcntl.h>

#include <algorithm>
#include <string>

#include "storage/base/fail.h"
#include "storage/base/random_id.h"
#include "storage/catalog/drive_owner.h"
#include "storage/catalog/drives.h"
#include "storage/catalog/install.h"
#include "storage/format/store_layout.h"
#include "storage/io/file_system.h"
#include "storage/io/ownership.h"

namespace edgeloam::storage {
namespace {

// Each ends in a zero byte, so one that a kill cut short is left out.
std::vector<Path> unfinished_drives(const Location& store) {
  const std::optional<File> file = File::open_if_present(store / kUnfinishedDrivesFile);
  const std::string text = file ? file->read_all() : "";
  std::vector<Path> drives;
  for (std::size_t at = 0, end = 0; (end = text.find('\0', at)) != text.npos; at = end + 1) {
    const Path drive = text.substr(at, end - at);
    if (drive.filename().string().starts_with(kDrivePrefix)) drives.push_back(drive);
  }
  return drives;
}

void refuse_a_store(const Location& folder) {
  if (!path_exists(folder / kMarkerFile)) return;
  fail(ErrorCode::kAlreadyExists,
       "{} already holds a store: append to it, remove it, or name another folder",
       folder.string());
}

}  // namespace

NewStore::NewStore(const Path& path, const std::optional<Location>& original) {
  try {
    claim_folder(path);
    if (original) take_ownership_of(*original);
    FileSystem& files = FileSystem::current();
    const std::string text = marker_text();
    files.write(marker_->file(), 0, std::as_bytes(std::span(text)));
    files.truncate(marker_->file(), text.size());
    files.sync(marker_->file());
    files.sync_folder(folder_);
    files.make_folder(folder_ / kSegmentsFolder);
    files.make_folder(folder_ / kSnapshotsFolder);
  } catch (...) {
    abandon();
    throw;
  }
}

NewStore::~NewStore() { abandon(); }

void NewStore::claim_folder(const Path& path) {
  made_folder_ = !path_exists(path);
  if (made_folder_) FileSystem::current().make_folder(path);
  if (!is_folder(path)) {
    fail(ErrorCode::kAlreadyExists, "{} is a file, and a store needs a new folder, named first",
         path.string());
  }
  folder_ = Location(path).held(kUnfinishedMarkerFile);
  refuse_a_store(folder_);
  if (!path_exists(folder_ / kUnfinishedMarkerFile) &&
      std::ranges::any_of(list_folder(folder_), [](auto& name) { return name != "lost+found"; })) {
    fail(ErrorCode::kAlreadyExists, "{} is not empty, and a store needs a folder of its own",
         folder_.string());
  }
  lock_marker();
  drives_ = unfinished_drives(folder_);
  owns_contents_ = true;
  remove_contents();
}

void NewStore::lock_marker() {
  const Location name = folder_ / kUnfinishedMarkerFile;
  const bool is_leftover = path_exists(name);
  const File& marker = marker_.emplace(name).file();
  const LockResult locked = FileSystem::current().lock(marker, LockKind::kExclusive, kWriterByte);
  // A backup may go to a mount with no locks, where only the marker shows that another is at work.
  if (locked == LockResult::kUnsupported && is_leftover) {
    fail(ErrorCode::kBusy, "another process may be creating {}: if none is, remove the folder",
         folder_.string());
  }
  if (locked == LockResult::kBusy || !marker.is_at(name))
    fail(ErrorCode::kBusy, "another process is creating {}", folder_.string());
  if (path_exists(folder_ / kMarkerFile)) FileSystem::current().remove(name);  // another was sooner
  refuse_a_store(folder_);
}

void NewStore::take_ownership_of(const Location& original) const {
  const auto like = [&](const Location& model) {
    return original.empty() ? Ownership::for_owner_alone()
                            : Ownership::like(File(model, O_PATH).status());
  };
  like(original / kMarkerFile).give_to(marker_->file());
  if (made_folder_) like(original).give_to(File::open_to_read(folder_));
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
  for (const char* name :
       {kUnfinishedDrivesFile, kSegmentsFolder, kSnapshotsFolder, kCatalogFolder})
    files.remove_tree(folder_ / name);
}

void NewStore::abandon() noexcept {
  try {
    FileSystem& files = FileSystem::current();
    if (owns_contents_) {
      files.remove_tree(folder_ / kMarkerFile);
      remove_contents();
      marker_.reset();  // NFS cannot remove a file that is open
      // It goes last, since it is what says that the rest is ours to remove.
      files.remove_tree(folder_ / kUnfinishedMarkerFile);
    }
    if (made_folder_ && same_file(folder_.path(), folder_)) files.remove(folder_.path());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The error that led here is the one to report, and the next attempt clears what is left.
  }
}

void NewStore::finish(StoreState state) {
  FileSystem& files = FileSystem::current();
  files.sync_folder(folder_ / kSegmentsFolder);
  for (const Path& drive : drives_) files.sync_folder(folder_ / drive);
  state.snapshot = 0;
  state.history = History(random_id());
  if (!state.receipts) state.receipts.emplace();
  install(folder_, state);
  if (!marker_->file().is_at(folder_.path() / kUnfinishedMarkerFile))
    fail(ErrorCode::kNotFound, "{} was moved or removed while it was being made", folder_.string());
  files.rename(folder_ / kUnfinishedMarkerFile, folder_ / kMarkerFile);
  files.sync_folder(folder_);
  if (made_folder_) files.sync_folder(folder_ / "..");
  owns_contents_ = made_folder_ = false;
  try {
    files.remove_tree(folder_ / kUnfinishedDrivesFile);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): in a finished store it has no effect
  }
}

}  // namespace edgeloam::storage
