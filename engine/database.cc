#include <edgeloam/database.h>

#include <utility>

#include "engine/local/local_store.h"
#include "engine/service/client/remote_primary.h"
#include "engine/service/client/remote_store.h"
#include "storage/base/fail.h"
#include "storage/base/process_local.h"
#include "storage/import/importer.h"
#include "storage/repair/repair.h"
#include "storage/store/backup.h"
#include "storage/store/verify.h"

namespace edgeloam {

std::string_view version() { return EDGELOAM_VERSION; }

ImportSummary import_files(const std::filesystem::path& folder, const std::vector<EdgeFile>& files,
                           const ImportOptions& options) {
  return storage::import_store(folder, files, options);
}

std::vector<ColumnUse> preview_import(const std::vector<EdgeFile>& files,
                                      const ImportOptions& options,
                                      const std::filesystem::path& store) {
  return storage::preview_input(files, options, store);
}

ImportSummary import_arrays(const std::filesystem::path& folder, const ArrayGraph& graph,
                            const ImportOptions& options) {
  return storage::import_array_graph(folder, graph, options);
}

std::vector<std::string> verify(const std::filesystem::path& folder, const Resources& resources,
                                const ProgressHandler& on_progress) {
  return storage::verify_store(folder, Runtime(resources), on_progress);
}

RepairReport repair(const std::filesystem::path& folder, const RepairOptions& options) {
  return storage::repair_store(folder, options);
}

void restore(const std::filesystem::path& folder, const std::filesystem::path& backup,
             const Resources& resources, const ProgressHandler& on_progress) {
  storage::restore_store(folder, backup, Runtime(resources), on_progress);
}

Database::Database(std::shared_ptr<detail::StoreBackend> store)
    : store_(std::make_shared<detail::ProcessLocal<detail::StoreBackend>>(
          std::move(store), std::mem_fn(&detail::StoreBackend::for_forked_child))) {}

detail::StoreBackend& Database::store() const { return store_->get(); }

Database Database::open(const std::filesystem::path& folder, const OpenOptions& options) {
  return Database(detail::open_local_store(folder, options));
}

Database Database::create(const std::filesystem::path& folder, const CreateOptions& options,
                          const OpenOptions& open_options) {
  OpenOptions to_write = open_options;
  to_write.access = Access::kWrite;
  storage::create_store(folder, options.schema, options.folders);
  return open(folder, to_write);
}

Database Database::connect(std::string_view addresses, const ConnectOptions& options) {
  return Database(service::connect_to_store(addresses, options));
}

Database Database::follow(const std::filesystem::path& folder, std::string_view primary,
                          const ConnectOptions& connect_options, const OpenOptions& options,
                          const ProgressHandler& on_progress) {
  return Database(detail::open_follower(folder, service::remote_primary(primary, connect_options),
                                        options, on_progress));
}

Access Database::access() const { return store().access(); }
std::string Database::identity() const { return store().identity(); }

Snapshot Database::snapshot() const { return Snapshot(store().snapshot({})); }

Snapshot Database::snapshot(std::string_view key) const {
  if (key.empty()) fail(ErrorCode::kNotFound, "no snapshot has an empty key");
  return Snapshot(store().snapshot(key));
}

Snapshot Database::snapshot_at(const AsOf& as_of) const {
  return Snapshot(store().snapshot_at(as_of));
}

ChangeFeed Database::changes(std::int64_t after_commit) const {
  return ChangeFeed(store().changes(after_commit));
}

StoreInfo Database::info() const { return store().info(); }
StoreStats Database::stats() const { return store().stats(); }

std::vector<CacheStats> Database::cache_stats() const { return store().cache_stats(); }
GpuStats Database::gpu_stats() const { return store().gpu_stats(); }
ServerStats Database::server_stats() const { return store().server_stats(); }

BackupSummary Database::backup(const std::filesystem::path& folder,
                               const ProgressHandler& on_progress,
                               const BackupOptions& options) const {
  return store().backup(folder, on_progress, options);
}

std::int64_t Database::commit(const WriteBatch& batch, const CommitOptions& options) {
  return store().commit(detail::EditList::of(batch), options);
}

ImportSummary Database::append_files(const std::vector<EdgeFile>& files,
                                     const ImportOptions& options, std::string_view request_id) {
  return store().append_files(files, options, request_id);
}

Column Database::import_column(const std::string& name, const std::filesystem::path& file,
                               const ColumnOptions& options) {
  return store().import_column(name, file, options);
}

Column Database::import_column(const ArrayColumn& rows, const ColumnOptions& options) {
  return store().import_column(rows, options);
}

void Database::import_columns(const ColumnBatch& columns, const ProgressHandler& on_progress) {
  const storage::SpooledColumns& spooled = detail::ColumnList::of(columns);
  if (!spooled.all().empty()) store().import_columns(spooled, on_progress);
}

void Database::tag(const std::string& name, const Snapshot& snapshot) {
  store().tag(name, snapshot.key());
}
void Database::drop_tag(const std::string& name) { store().tag(name, {}); }
void Database::set_retention(double seconds) { store().set_retention(seconds); }
void Database::promote() { store().promote(); }

std::int64_t Database::restore_to(const AsOf& as_of, const ProgressHandler& on_progress) {
  if (as_of.is_latest())
    fail(ErrorCode::kInvalidArgument, "give a tag, a commit or a time to restore to");
  return store().restore_to(as_of, on_progress);
}

void Database::publish() { store().publish(); }

CompactionSummary Database::compact(const ProgressHandler& on_progress) {
  return store().compact(on_progress);
}

}  // namespace edgeloam
