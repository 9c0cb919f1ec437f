#include "storage/catalog/new_store.h"

#include <algorithm>
#include <random>
#include <string>
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/published.h"
#include "storage/catalog/seal.h"
#include "storage/format/store_layout.h"
#include "storage/io/file_system.h"

namespace edgeloam::storage {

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
  owns_contents_ = true;
  remove_contents();
}

void NewStore::remove_contents() {
  FileSystem& files = FileSystem::current();
  // The marker goes last: it is what says that the rest is ours to remove.
  for (const char* name :
       {kSegmentsFolder, kSnapshotsFolder, kCatalogFolder, kUnfinishedMarkerFile}) {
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
}

}  // namespace edgeloam::storage
