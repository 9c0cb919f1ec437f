#include "storage/catalog/format1.h"

#include <sys/file.h>

#include <algorithm>
#include <cerrno>

#include "storage/base/fail.h"
#include "storage/catalog/seal.h"
#include "storage/catalog/store_state.h"
#include "storage/format/id_text.h"
#include "storage/format/record_codec.h"
#include "storage/format/store_layout.h"

namespace edgeloam::storage {
namespace {

Commit decode_format1_commit(std::string_view bytes, const Location& origin) {
  auto record = decode<records::Commit>(bytes, origin);
  Commit commit{.number = static_cast<std::uint64_t>(record.number),
                .edits = unpack_array<Edit>(record.edits),
                .edge_data = unpack_array<EdgeData>(record.edge_data),
                .edge_id_counts = unpack_array<std::uint64_t>(record.edge_id_counts)};
  for (const std::vector<std::string>& texts : record.new_ids) {
    auto& ids = commit.new_ids.emplace_back();
    for (const std::string& id : texts) ids.push_back(canonical(id));
  }
  for (records::RowUpdates& updates : record.row_updates) {
    commit.row_updates.push_back({.rows = unpack_array<std::uint64_t>(updates.rows),
                                  .values = std::move(updates.values),
                                  .erased = {},
                                  .nulls = {},
                                  .words = {}});
  }
  return commit;
}

void read_format1_keys(const KeyValues& entries, const Location& origin, StoreState& state) {
  state.log.clear();
  state.log_end.commit = state.catalog.manifest.sealed_commit;
  for_each_with_prefix(entries, "commit/", [&](auto& /*key*/, const std::string& bytes) {
    const auto commit = std::make_shared<const Commit>(decode_format1_commit(bytes, origin));
    if (commit->number != ++state.log_end.commit) fail_damaged(origin, "a commit is missing");
    state.log.push_back({.number = commit->number, .commit = commit});
  });
  records::Manifest& manifest = state.catalog.manifest;
  for (auto& type : manifest.vertex_types) type.may_hold_removed = state.last_commit() != 0;
  for (auto& column : manifest.columns) column.may_hold_removed = state.last_commit() != 0;
  const std::string prefix = "request/";
  records::Receipts all;
  for_each_with_prefix(entries, prefix, [&](const std::string& key, const std::string& bytes) {
    all.receipts.push_back(decode<records::Receipt>(bytes, origin));
    all.receipts.back().request_id = key.substr(prefix.size());
  });
  std::ranges::stable_sort(all.receipts, {}, &records::Receipt::commit);
  state.receipts.emplace(all);
}

// Its HEAD is a commit's number, then its complement.
std::uint64_t format1_acknowledged(const Location& store) {
  const std::optional<File> head = File::open_if_present(store / kCatalogFolder / kHeadFile);
  const auto words = unpack_array<std::uint64_t>(head ? head->read_all() : "");
  return words.size() == 2 && words[0] == ~words[1] ? words[0] : 0;
}

// It has a seal only if its writer closed it.
StoreState read_format1_catalog(const Location& folder) {
  FileImages files;
  const bool is_sealed = path_exists(folder / kSealFile);
  if (is_sealed) {
    for (const records::SealedFile& file : read_seal(folder).files)
      files[file.name] = read_sealed_file(folder, file);
  } else {
    for (const std::string& name : list_folder(folder)) {
      if (const auto file = File::open_if_present(folder / name)) files[name] = file->read_all();
    }
  }
  const KeyValues entries = read_rocksdb(files, folder, is_sealed);
  StoreState state{.catalog = decode_catalog(entries, folder)};
  read_format1_keys(entries, folder, state);
  return state;
}

}  // namespace

void read_format1_log(const Location& store, const KeyValues& entries, const Location& origin,
                      StoreState& state) {
  read_format1_keys(entries, origin, state);
  const Location folder = store / kCatalogFolder;
  if (!is_format1_catalog(folder)) return;
  const std::uint64_t acknowledged = format1_acknowledged(store);
  std::string cause = "it has lost its end";
  bool is_read = false;
  try {
    StoreState live = read_format1_catalog(folder);
    is_read = live.last_commit() >= state.last_commit() &&
              live.catalog.manifest.generation >= state.catalog.manifest.generation;
    if (is_read) {
      live.snapshot = state.snapshot;
      live.seal = std::move(state.seal);
      state = std::move(live);
    }
  } catch (const Error& error) {
    if (!is_damage(error)) throw;
    cause = error.what();
  }
  // A writer that closed it had published every commit.
  if (state.last_commit() >= acknowledged && (is_read || path_exists(folder / kSealFile))) return;
  state.loss = {.cause = fmt::format("{} is damaged, and can be read only up to commit {}: {}",
                                     folder.string(), state.last_commit(), cause),
                .last_commit = std::max(acknowledged, state.last_commit())};
}

bool has_later_format1_commit(const Location& store, const StoreState& state) {
  return format1_acknowledged(store) > state.last_commit();
}

bool is_format1_catalog(const Location& folder) {
  return is_folder(folder) && !path_exists(folder / kLogFile) &&
         !path_exists(folder / kRequestsFile);
}

std::vector<File> lock_out_format1_users(const Location& store) {
  std::vector<File> locks;
  locks.push_back(File::open_to_read(store));
  for (const std::uint64_t snapshot : list_snapshots(store))
    locks.push_back(File::open_to_read(snapshot_folder(store, snapshot)));
  for (const File& lock : locks) {
    if (flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      fail(ErrorCode::kBusy,
           "Edgeloam 0.1 has {} open, and could not read it once this version has written it: stop "
           "that process first",
           store.string());
    }
  }
  return locks;
}

Location with_own_marker(const Location& store) {
  const auto is_shared = [&] {
    const std::optional<File> marker = File::open_if_present(store / kMarkerFile);
    return marker && marker->status().st_nlink > 1 && marker->read_all() == marker_text(1);
  };
  if (!is_shared()) return store;
  Location held = store.held(kMarkerFile);
  const std::vector<File> locks = lock_out_format1_users(held);
  if (!is_shared()) return held;
  FileSystem& files = FileSystem::current();
  const Location next = held / kSnapshotsFolder / kMarkerFile;
  files.remove_tree(next);
  files.write_synced(next, marker_text(1));
  files.rename(next, held / kMarkerFile);
  files.sync_folder(held);
  return held;
}

}  // namespace edgeloam::storage
