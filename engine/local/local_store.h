#pragma once

#include <mutex>
#include <optional>
#include "engine/backend/store_backend.h"
#include "query/executor.h"
#include "storage/replica/follower.h"
#include "storage/store/maintenance.h"
#include "storage/store/reader.h"

namespace edgeloam::detail {

/// A store in this host's files.
class LocalStore : public StoreBackend {
 public:
  LocalStore(const storage::Location& folder, const OpenOptions& options, bool is_forked);
  void follow(std::unique_ptr<storage::Primary> primary);
  std::shared_ptr<StoreBackend> for_forked_child() const override;
  std::vector<storage::Location> folders() const override;
  const Runtime* runtime() const override { return &executor_->runtime(); }
  Access access() const override { return options_.access; }
  std::string identity() const override { return seen().text(); }
  bool has_passed(const storage::History::Point& point) override;
  std::shared_ptr<const GraphBackend> snapshot(std::string_view key) override;
  std::shared_ptr<const GraphBackend> snapshot_at(const AsOf& as_of) override;
  ChangeSource changes(std::int64_t after_commit) override;
  StoreInfo info() override;
  StoreStats stats() override;
  std::vector<CacheStats> cache_stats() override { return executor_->cache_stats(); }
  GpuStats gpu_stats() override { return executor_->gpu_stats(); }

  ServerStats server_stats() override;
  BackupSummary backup(const std::filesystem::path& folder, const ProgressHandler& on_progress,
                       const BackupOptions& options) override;
  std::int64_t commit(const storage::EditRequest& edits, const CommitOptions& options) override;
  ImportSummary append_files(const std::vector<EdgeFile>& files, const ImportOptions& options,
                             std::string_view request_id) override;
  Column import_column(const std::string& name, const std::filesystem::path& file,
                       const ColumnOptions& options) override;
  Column import_column(const ArrayColumn& rows, const ColumnOptions& options) override;
  void import_columns(const storage::SpooledColumns& columns,
                      const ProgressHandler& on_progress) override;
  void tag(const std::string& name, std::string_view key) override;
  void set_retention(double seconds) override;
  std::int64_t restore_to(const AsOf& as_of, const ProgressHandler& on_progress) override;
  void promote() override;
  void publish() override { require_writer().publish(); }

  CompactionSummary compact(const ProgressHandler& on_progress) override;

  const std::shared_ptr<query::Executor>& executor() const { return executor_; }
  const storage::Location& location() const { return store_folder().location(); }
  std::shared_ptr<const storage::Graph> latest();

 protected:
  storage::Writer& require_writer();

 private:
  std::shared_ptr<const storage::Graph> graph_of(const storage::PinnedState& state) const;

  // The graph with that key, unless it has to be read anew. A client has its key from the primary,
  // so a follower waits a moment for that commit.
  std::shared_ptr<const storage::Graph> from_memory(std::string_view key);
  const storage::StoreFolder& store_folder() const;
  const storage::HistoryMark& seen() const { return writer_ ? writer_->seen() : reader_->seen(); }

  template <class Commit>
  std::invoke_result_t<Commit> paced(std::string_view call, std::uint64_t edits, Commit commit) {
    const CallMeter::Scope timed(require_writer().meter(), call);
    maintenance_->before_commit(edits);
    const auto result = commit();
    maintenance_->after_commit();
    return result;
  }

  OpenOptions options_;
  std::shared_ptr<query::Executor> executor_;
  bool is_forked_;
  std::vector<std::filesystem::path> drives_;
  // Either the first, or the other two.
  std::optional<storage::Reader> reader_;
  std::optional<storage::Writer> writer_;
  std::optional<storage::Maintenance> maintenance_;
  std::mutex promotion_mutex_;
  std::optional<storage::Follower> follower_;
};

std::shared_ptr<StoreBackend> open_local_store(const std::filesystem::path& folder,
                                               const OpenOptions& options);
std::shared_ptr<StoreBackend> open_follower(const std::filesystem::path& folder,
                                            std::unique_ptr<storage::Primary> primary,
                                            OpenOptions options,
                                            const ProgressHandler& on_progress);

}  // namespace edgeloam::detail
