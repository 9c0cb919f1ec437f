#include "storage/catalog/install.h"

#include <algorithm>

#include "storage/base/random_id.h"
#include "storage/catalog/seal.h"
#include "storage/format/record_codec.h"
#include "storage/format/store_layout.h"
#include "storage/log/log_writer.h"

namespace edgeloam::storage {
namespace {

// Each copy has files of its own, since damage to a hard link would be damage to both.
LogCursor write_copy(const Location& folder, const FileImages& images, const StoreState& state) {
  FileSystem& files = FileSystem::current();
  files.remove_tree(folder);
  files.make_folder(folder);
  for (const auto& [name, contents] : images) files.write_synced(folder / name, contents);
  const LogCursor end =
      write_log(folder, state.log_name(), state.catalog.manifest.sealed_commit, state.log);
  files.sync_folder(folder);
  return end;
}

}  // namespace

void install(const Location& store, StoreState& state, const std::function<void()>& when_written) {
  FileSystem& files = FileSystem::current();
  const Location live = store / kCatalogFolder;
  const std::vector<std::uint64_t> earlier = list_snapshots(store);
  const std::optional<LogHead> head = read_head(live);
  state.snapshot = 1 + std::max({state.snapshot, earlier.empty() ? 0 : earlier.back(),
                                 head ? head->log.snapshot : 0});
  records::Manifest& manifest = state.catalog.manifest;
  manifest.format_version = std::max(manifest.format_version, kFormatVersion);
  manifest.snapshot = static_cast<std::int64_t>(state.snapshot);
  manifest.log_id = random_id();
  if (manifest.lineage.id == 0) {  // a new store, or one of format 1
    manifest.lineage.id = random_id();
    manifest.sealed_time = microseconds_now();
  }
  state.history.save_in(manifest);
  for (LogEntry& entry : state.log) entry.term = 0;
  state.receipts->trim(state.log.empty() ? manifest.sealed_commit : state.log.back().number);
  state.loss.reset();

  FileImages images = build_rocksdb(encode_catalog(state.catalog));
  images[kRequestsFile] = encode(state.receipts->record());
  const std::string seal = encode_seal(images, state.catalog.segment_paths());
  images[kSealFile] = seal;
  state.seal = decode<records::Seal>(seal, live);

  // Both are written first, so that a full disk stops it before anything has changed.
  state.log_end = write_copy(store / kNextSnapshotFolder, images, state);
  write_copy(store / kNextCatalogFolder, images, state);
  files.remove_tree(store / kTrashFolder);
  if (when_written) when_written();
  files.rename(store / kNextSnapshotFolder, snapshot_folder(store, state.snapshot));
  files.sync_folder(store / kSnapshotsFolder);
  if (path_exists(live)) files.rename(live, store / kTrashFolder);
  files.rename(store / kNextCatalogFolder, live);
  files.sync_folder(store);
  files.sync_folder(store / kSnapshotsFolder);
}

}  // namespace edgeloam::storage
