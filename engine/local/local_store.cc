#include "engine/local/local_store.h"

#include <algorithm>
#include <optional>

#include "engine/local/local_graph.h"
#include "storage/base/fail.h"
#include "storage/catalog/published.h"
#include "storage/compaction/garbage.h"
#include "storage/format/store_layout.h"
#include "storage/import/append.h"
#include "storage/import/columns/column_import.h"
#include "storage/import/memory_arrays.h"
#include "storage/store/inspection.h"
#include "storage/store/maintenance.h"
#include "storage/store/reader.h"

namespace edgeloam::detail {
namespace {

class LocalStore final : public StoreBackend {
 public:
  // Files are opened as they are needed, and the working folder may have changed by then.
  LocalStore(const std::filesystem::path& folder, const OpenOptions& options)
      : folder_(std::filesystem::absolute(folder)),
        budget_(options.resources),
        on_notice_(options.on_notice),
        executor_(make_executor(options)) {
    if (options.access == Access::kRead) {
      reader_.emplace(folder_, budget_, on_notice_);
      return;
    }
    writer_ = storage::Writer::open(folder_, budget_);
    maintenance_.emplace(*writer_, storage::MaintenanceOptions{
                                       .memory_bytes = budget_.memory_bytes,
                                       .max_pending_edits = options.max_pending_edits,
                                       .background_compaction = options.background_compaction,
                                       .on_notice = on_notice_});
  }
  LocalStore(const LocalStore&) = delete;
  LocalStore& operator=(const LocalStore&) = delete;

  ~LocalStore() override {
    maintenance_.reset();
    try {
      if (writer_) writer_->close();
    } catch (const std::exception& error) {
      if (on_notice_)
        on_notice_(std::string("the next opening recovers the store, since closing it failed: ") +
                   error.what());
    }
  }

  Access access() const override { return writer_ ? Access::kWrite : Access::kRead; }

  std::shared_ptr<const GraphBackend> snapshot(std::string_view key) override {
    return local_graph(key.empty() ? latest() : storage::find_graph(folder_, key, budget_),
                       executor_);
  }

  StoreInfo info() override {
    const std::vector<std::filesystem::path> drives = latest()->drives();
    const storage::Garbage garbage =
        storage::measure_garbage(folder_, drives);  // while we pin none
    const auto graph = latest();
    const std::uint64_t published = writer_ ? writer_->published_commit() : graph->commit();
    const std::uint64_t acknowledged =
        std::max({storage::acknowledged_commit(folder_), graph->commit(), published});
    StoreInfo info{.format_version = storage::kFormatVersion,
                   .commit = static_cast<std::int64_t>(graph->commit()),
                   .vertices = static_cast<std::int64_t>(graph->vertex_count()),
                   .edges = static_cast<std::int64_t>(graph->edge_count()),
                   .pending_edits = static_cast<std::int64_t>(graph->pending_edits()),
                   .unpublished_commits = static_cast<std::int64_t>(acknowledged - published),
                   .pinned_snapshots = garbage.pinned_snapshots,
                   .chunk_bytes = graph->chunk_bytes(),
                   .bytes = storage::bytes_under(folder_),
                   .reclaimable_bytes = garbage.bytes};
    for (const std::filesystem::path& drive : drives) {
      info.folders.push_back(
          {.path = folder_ / drive, .bytes = storage::bytes_under(folder_ / drive)});
      if (drive.is_absolute())
        info.bytes += info.folders.back().bytes;  // else it is counted already
    }
    // So that a missing or shortened file is an error.
    for (const storage::Segment* segment : graph->segments()) segment->checksums();
    for (const storage::EdgeSet& edges : graph->edge_sets()) {
      for (const auto& lists : {edges.out, edges.in}) {
        info.partitions += std::ssize(lists->partitions());
        for (const auto& partition : lists->partitions())
          info.chunks += std::ssize(partition->chunks());
      }
    }
    return info;
  }

  std::vector<CacheStats> cache_stats() override { return executor_->cache_stats(); }
  GpuStats gpu_stats() override { return executor_->gpu_stats(); }

  ServerStats server_stats() override {
    fail(ErrorCode::kUnsupported, "{} was opened here, and has no server", folder_.string());
  }

  void backup(const std::filesystem::path& folder, const ProgressHandler& on_progress) override {
    if (writer_) writer_->publish();
    storage::back_up_store(folder_, folder, budget_, on_progress);
  }

  std::int64_t commit(const storage::EditRequest& edits, std::string_view request_id) override {
    return static_cast<std::int64_t>(paced([&] { return writer_->commit(edits, request_id); }));
  }

  ImportSummary append_files(const std::vector<EdgeFile>& files,
                             const ImportOptions& options) override {
    return paced([&] { return storage::append_to_store(*writer_, files, options); });
  }

  Column import_column(const std::string& name, const std::filesystem::path& file,
                       const ColumnOptions& options) override {
    const auto add = [&](const storage::ColumnTarget& target) {
      return storage::add_column(target, name, file, options);
    };
    return storage::import_column(require_writer(), add, options, budget_);
  }

  Column import_column(const ArrayColumn& rows, const ColumnOptions& options) override {
    const auto add = [&](const storage::ColumnTarget& target) {
      return storage::add_array_column(target, rows, options);
    };
    return storage::import_column(require_writer(), add, options, budget_);
  }

  void publish() override { require_writer().publish(); }

  CompactionSummary compact(const ProgressHandler& on_progress) override {
    const storage::CompactionResult result = require_writer().compact(on_progress);
    return {.edits = static_cast<std::int64_t>(result.edits),
            .partitions_written = result.partitions_written};
  }

 private:
  std::shared_ptr<const storage::Graph> latest() {
    return writer_ ? writer_->latest() : reader_->latest();
  }

  storage::Writer& require_writer() const {
    if (!writer_) {
      fail(ErrorCode::kInvalidArgument, "{} is open only to read: open it with Access::kWrite",
           folder_.string());
    }
    return *writer_;
  }

  template <class Commit>
  std::invoke_result_t<Commit> paced(Commit commit) {
    require_writer();
    maintenance_->before_commit();
    const auto result = commit();
    maintenance_->after_commit();
    return result;
  }

  std::filesystem::path folder_;
  Budget budget_;
  NoticeHandler on_notice_;
  std::shared_ptr<query::Executor> executor_;
  // Either the first, or the other two.
  std::optional<storage::Reader> reader_;
  std::unique_ptr<storage::Writer> writer_;
  std::optional<storage::Maintenance> maintenance_;
};

}  // namespace

std::shared_ptr<StoreBackend> open_local_store(const std::filesystem::path& folder,
                                               const OpenOptions& options) {
  storage::check_marker(folder);
  return std::make_shared<LocalStore>(folder, options);
}

}  // namespace edgeloam::detail
