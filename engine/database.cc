#include <edgeloam/database.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/snapshot_state.h"
#include "engine/write_batch_state.h"
#include "storage/base/fail.h"
#include "storage/catalog/published.h"
#include "storage/compaction/garbage.h"
#include "storage/format/store_layout.h"
#include "storage/import/append.h"
#include "storage/import/columns/column_import.h"
#include "storage/import/importer.h"
#include "storage/import/memory_arrays.h"
#include "storage/store/inspection.h"
#include "storage/store/maintenance.h"
#include "storage/store/reader.h"

namespace edgeloam {

std::string_view version() { return EDGELOAM_VERSION; }

ImportSummary import_files(const std::filesystem::path& folder, const std::vector<EdgeFile>& files,
                           const ImportOptions& options) {
  return storage::import_store(folder, files, options);
}

ImportSummary import_arrays(const std::filesystem::path& folder, const ArrayGraph& graph,
                            const ImportOptions& options) {
  return storage::import_array_graph(folder, graph, options);
}

std::vector<std::string> verify(const std::filesystem::path& folder, const Resources& resources,
                                const ProgressHandler& on_progress) {
  return storage::verify_store(folder, Budget(resources), on_progress);
}

struct Database::State {
  // Files are opened as they are needed, and the working folder may have changed by then.
  State(const std::filesystem::path& its_folder, const OpenOptions& options)
      : folder(std::filesystem::absolute(its_folder)),
        budget(options.resources),
        on_notice(options.on_notice),
        executor(make_executor(options)) {
    if (options.access == Access::kRead) {
      reader.emplace(folder, budget, on_notice);
      return;
    }
    writer = storage::Writer::open(folder, budget);
    maintenance.emplace(
        *writer, storage::MaintenanceOptions{.memory_bytes = budget.memory_bytes,
                                             .max_pending_edits = options.max_pending_edits,
                                             .background_compaction = options.background_compaction,
                                             .on_notice = on_notice});
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    maintenance.reset();
    try {
      if (writer) writer->close();
    } catch (const std::exception& error) {
      if (on_notice)
        on_notice(std::string("the next opening recovers the store, since closing it failed: ") +
                  error.what());
    }
  }

  std::shared_ptr<const storage::Graph> latest() {
    return writer ? writer->latest() : reader->latest();
  }

  storage::Writer& require_writer() const {
    if (!writer) {
      fail(ErrorCode::kInvalidArgument, "{} is open only to read: open it with Access::kWrite",
           folder.string());
    }
    return *writer;
  }

  template <class Commit>
  auto paced(Commit commit) {
    storage::Writer& its_writer = require_writer();
    maintenance->before_commit();
    const auto result = commit(its_writer);
    maintenance->after_commit();
    return result;
  }

  std::filesystem::path folder;
  Budget budget;
  NoticeHandler on_notice;
  std::shared_ptr<query::Executor> executor;
  // Either the first, or the other two.
  std::optional<storage::Reader> reader;
  std::unique_ptr<storage::Writer> writer;
  std::optional<storage::Maintenance> maintenance;
};

Database::Database(std::shared_ptr<State> state) : state_(std::move(state)) {}

Database Database::open(const std::filesystem::path& folder, const OpenOptions& options) {
  storage::check_marker(folder);
  return Database(std::make_shared<State>(folder, options));
}

Database Database::create(const std::filesystem::path& folder, const CreateOptions& options,
                          const OpenOptions& open_options) {
  OpenOptions to_write = open_options;
  to_write.access = Access::kWrite;
  storage::create_store(folder, options.schema, options.folders);
  return open(folder, to_write);
}

Snapshot Database::snapshot() const {
  return Snapshot(std::make_shared<const Snapshot::State>(
      Snapshot::State{.graph = state_->latest(), .executor = state_->executor}));
}

Snapshot Database::snapshot(std::string_view key) const {
  return Snapshot(std::make_shared<const Snapshot::State>(
      Snapshot::State{.graph = storage::find_graph(state_->folder, key, state_->budget),
                      .executor = state_->executor}));
}

StoreInfo Database::info() const {
  const std::filesystem::path& folder = state_->folder;
  const std::vector<std::filesystem::path> drives = state_->latest()->drives();
  const storage::Garbage garbage = storage::measure_garbage(folder, drives);  // while we pin none
  const auto graph = state_->latest();
  const std::uint64_t published =
      state_->writer ? state_->writer->published_commit() : graph->commit();
  const std::uint64_t acknowledged =
      std::max({storage::acknowledged_commit(folder), graph->commit(), published});
  StoreInfo info{.format_version = storage::kFormatVersion,
                 .commit = static_cast<std::int64_t>(graph->commit()),
                 .vertices = static_cast<std::int64_t>(graph->vertex_count()),
                 .edges = static_cast<std::int64_t>(graph->edge_count()),
                 .pending_edits = static_cast<std::int64_t>(graph->pending_edits()),
                 .unpublished_commits = static_cast<std::int64_t>(acknowledged - published),
                 .pinned_snapshots = garbage.pinned_snapshots,
                 .chunk_bytes = graph->chunk_bytes(),
                 .bytes = storage::bytes_under(folder),
                 .reclaimable_bytes = garbage.bytes};
  for (const std::filesystem::path& drive : drives) {
    info.folders.push_back({.path = folder / drive, .bytes = storage::bytes_under(folder / drive)});
    if (drive.is_absolute()) info.bytes += info.folders.back().bytes;  // else it is counted already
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

GpuStats Database::gpu_stats() const { return state_->executor->gpu_stats(); }

void Database::backup(const std::filesystem::path& folder,
                      const ProgressHandler& on_progress) const {
  if (state_->writer) state_->writer->publish();
  storage::back_up_store(state_->folder, folder, state_->budget, on_progress);
}

std::int64_t Database::commit(const WriteBatch& batch) {
  return static_cast<std::int64_t>(
      state_->paced([&](storage::Writer& writer) { return writer.commit(batch.state_->request); }));
}

ImportSummary Database::append_files(const std::vector<EdgeFile>& files,
                                     const ImportOptions& options) {
  return state_->paced(
      [&](storage::Writer& writer) { return storage::append_to_store(writer, files, options); });
}

Column Database::import_column(const std::string& name, const std::filesystem::path& file,
                               const ColumnOptions& options) {
  const auto add = [&](const storage::ColumnTarget& target) {
    return storage::add_column(target, name, file, options);
  };
  return storage::import_column(state_->require_writer(), add, options, state_->budget);
}

Column Database::import_column(const ArrayColumn& rows, const ColumnOptions& options) {
  const auto add = [&](const storage::ColumnTarget& target) {
    return storage::add_array_column(target, rows, options);
  };
  return storage::import_column(state_->require_writer(), add, options, state_->budget);
}

void Database::publish() { state_->require_writer().publish(); }

CompactionSummary Database::compact(const ProgressHandler& on_progress) {
  const storage::CompactionResult result = state_->require_writer().compact(on_progress);
  return {.edits = static_cast<std::int64_t>(result.edits),
          .partitions_written = result.partitions_written};
}

}  // namespace edgeloam
