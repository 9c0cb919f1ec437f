// What lies behind a Database. Each call is the Database's of that name.
#pragma once

#include "engine/backend/graph_backend.h"
#include "storage/delta/edit_request.h"
#include "storage/import/columns/spooled_columns.h"
#include "storage/io/location.h"
#include "storage/log/history.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::detail {

/// What lies behind a WriteBatch.
struct EditList {
  static storage::EditRequest& of(WriteBatch& batch) { return batch.edits_->request; }
  static const storage::EditRequest& of(const WriteBatch& batch) { return batch.edits_->request; }

  storage::EditRequest request;
};

/// What lies behind a ColumnBatch.
struct ColumnList {
  static const storage::SpooledColumns& of(const ColumnBatch& batch) {
    return batch.columns_->spooled;
  }

  storage::SpooledColumns spooled;
};

class StoreBackend {
 public:
  static StoreBackend& of(const Database& database) { return database.store(); }
  virtual ~StoreBackend() = default;

  /// Another handle of the same store, which takes no lock of this one. It writes only through a
  /// server.
  virtual std::shared_ptr<StoreBackend> for_forked_child() const = 0;
  /// The store's own, and then its drives. A server's store has none.
  virtual std::vector<storage::Location> folders() const = 0;

  /// Null where the store is a server's.
  virtual const Runtime* runtime() const { return nullptr; }

  virtual Access access() const = 0;
  virtual std::string identity() const = 0;
  /// Whether this is the store that had that point in its history.
  virtual bool has_passed(const storage::History::Point& point) = 0;
  /// The latest, for an empty key.
  virtual std::shared_ptr<const GraphBackend> snapshot(std::string_view key) = 0;
  virtual std::shared_ptr<const GraphBackend> snapshot_at(const AsOf& as_of) = 0;
  virtual ChangeSource changes(std::int64_t after_commit) = 0;
  virtual StoreInfo info() = 0;
  virtual StoreStats stats() = 0;
  virtual std::vector<CacheStats> cache_stats() = 0;
  virtual GpuStats gpu_stats() = 0;
  virtual ServerStats server_stats() = 0;
  virtual BackupSummary backup(const std::filesystem::path& folder,
                               const ProgressHandler& on_progress,
                               const BackupOptions& options) = 0;

  virtual std::int64_t commit(const storage::EditRequest& edits, const CommitOptions& options) = 0;
  virtual ImportSummary append_files(const std::vector<EdgeFile>& files,
                                     const ImportOptions& options, std::string_view request_id) = 0;
  virtual Column import_column(const std::string& name, const std::filesystem::path& file,
                               const ColumnOptions& options) = 0;
  virtual Column import_column(const ArrayColumn& rows, const ColumnOptions& options) = 0;
  virtual void import_columns(const storage::SpooledColumns& columns,
                              const ProgressHandler& on_progress) = 0;
  /// An empty key drops the tag.
  virtual void tag(const std::string& name, std::string_view key) = 0;
  virtual void set_retention(double seconds) = 0;
  virtual std::int64_t restore_to(const AsOf& as_of, const ProgressHandler& on_progress) = 0;
  virtual void promote() = 0;
  virtual void publish() = 0;
  virtual CompactionSummary compact(const ProgressHandler& on_progress) = 0;
};

}  // namespace edgeloam::detail
