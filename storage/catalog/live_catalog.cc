#include "storage/catalog/live_catalog.h"

#include <algorithm>
#include <array>
#include <string>

#include "storage/base/fail.h"
#include "storage/catalog/seal.h"
#include "storage/format/record_codec.h"
#include "storage/format/store_layout.h"
#include "storage/io/file_system.h"

namespace edgeloam::storage {
namespace {

// A commit's number, then its complement. It is written after each commit and never synced, so it
// costs nothing and is never ahead; yet it shows when the end of RocksDB's log has been lost.
constexpr const char* kHeadFile = "HEAD";

// RocksDB does not always say which file it stumbled on. Only its tables cannot lose their end
// unnoticed.
std::string unsealed_suspects(const Path& folder, bool with_tables) {
  std::string names;
  for (const std::string& name : list_folder(folder)) {
    if (name.ends_with(".log") || name.starts_with("MANIFEST") || name == "CURRENT" ||
        (with_tables && name.ends_with(".sst"))) {
      names += (names.empty() ? "" : " or ") + (folder / name).string();
    }
  }
  return names;
}

void check_unsealed(const Path& store, const CatalogContents& published) {
  const Path folder = store / kCatalogFolder;
  CatalogContents live;
  try {
    live = read_catalog(folder);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorruption) throw;
    fail_damaged(unsealed_suspects(folder, /*with_tables=*/true), error.what());
  }
  const std::uint64_t known = std::max(acknowledged_commit(store), published.last_commit());
  if (live.last_commit() < known ||
      live.manifest.sealed_commit < published.manifest.sealed_commit) {
    fail_damaged(
        unsealed_suspects(folder, /*with_tables=*/false),
        fmt::format("the catalog ends at commit {}, and there were {}", live.last_commit(), known));
  }
}

void restore_catalog(const Path& store, const CatalogContents& published) {
  FileSystem& files = FileSystem::current();
  const Path unfinished = store / "catalog.unfinished";
  files.remove_tree(unfinished);
  Catalog::create(unfinished).put(published);
  write_seal(unfinished, {});
  files.rename(unfinished, store / kCatalogFolder);
  files.sync_folder(store);
}

}  // namespace

bool catalog_is_unsealed(const Path& store) {
  return path_exists(store / kCatalogFolder) && !path_exists(store / kCatalogFolder / kSealFile);
}

std::uint64_t acknowledged_commit(const Path& store) {
  const std::optional<File> head = File::open_if_present(store / kCatalogFolder / kHeadFile);
  const auto words = unpack_array<std::uint64_t>(head ? head->read_all() : "");
  return words.size() == 2 && words[0] == ~words[1] ? words[0] : 0;
}

void check_catalog(const Path& store, const CatalogContents& published) {
  if (!path_exists(store / kCatalogFolder)) return;
  try {
    if (catalog_is_unsealed(store)) {
      check_unsealed(store, published);
    } else {
      check_seal(store / kCatalogFolder);
    }
  } catch (const Error& error) {
    const bool has_snapshot = published.manifest.format_version != 0;
    if (error.code() != ErrorCode::kCorruption || !has_snapshot) throw;
    fail(error.code(),
         "{}; removing {} goes on from commit {}, the last one published, and gives up any later "
         "one",
         error.what(), (store / kCatalogFolder).string(), published.last_commit());
  }
}

LiveCatalog::LiveCatalog(const Path& store, const CatalogContents& published)
    : folder_(store / kCatalogFolder) {
  FileSystem& files = FileSystem::current();
  if (!path_exists(folder_)) restore_catalog(store, published);
  check_catalog(store, published);
  files.remove_tree(folder_ / kSealFile);
  files.sync_folder(folder_);
  catalog_.emplace(Catalog::open(folder_));
  head_.emplace(files.open_to_overwrite(folder_ / kHeadFile));
}

void LiveCatalog::note_acknowledged(std::uint64_t commit) const {
  const std::array words{commit, ~commit};
  try {
    FileSystem::current().write(*head_, 0, std::as_bytes(std::span(words)));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the commit is durable all the same
  }
}

void LiveCatalog::append(const Commit& commit, const Request& request) {
  catalog_->append(commit, request);
  note_acknowledged(commit.number);
}

void LiveCatalog::close() {
  catalog_.reset();
  write_seal(folder_, {});
}

}  // namespace edgeloam::storage
