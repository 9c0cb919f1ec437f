#include "engine/local/local_store.h"

#include <algorithm>
#include <optional>
#include <thread>

#include "engine/local/local_graph.h"
#include "query/sample/plan/planner.h"
#include "storage/base/fail.h"
#include "storage/compaction/garbage.h"
#include "storage/format/store_layout.h"
#include "storage/history/change_reader.h"
#include "storage/history/past.h"
#include "storage/history/settings.h"
#include "storage/import/columns/column_import.h"
#include "storage/import/importer.h"
#include "storage/store/backup.h"

namespace edgeloam::detail {
namespace {

std::vector<Column> add_columns(storage::Writer& writer, auto add, const ColumnOptions& options) {
  const CallMeter::Scope timed(writer.meter(), "import_columns");
  return storage::import_columns(writer, add, options);
}

}  // namespace

LocalStore::LocalStore(const storage::Location& folder, const OpenOptions& options, bool is_forked)
    : options_(options), executor_(make_executor(options)), is_forked_(is_forked) {
  std::optional<storage::History::Point> expected;
  if (!options.identity.empty()) expected = storage::History::Point::parse(options.identity);
  if (options.access == Access::kRead) {
    drives_ = reader_.emplace(folder, executor_->runtime(), options.on_notice).drives();
    if (expected && !reader_->has_passed(*expected)) storage::fail_replaced(folder);
    return;
  }
  drives_ = writer_.emplace(folder, executor_->runtime(), options.on_notice, expected).drives();
  maintenance_.emplace(
      *writer_, storage::MaintenanceOptions{.max_pending_edits = options.max_pending_edits,
                                            .background_compaction = options.background_compaction,
                                            .on_notice = options.on_notice});
}

void LocalStore::follow(std::unique_ptr<storage::Primary> primary) {
  follower_.emplace(*writer_, *maintenance_, std::move(primary), options_.on_notice);
}

std::shared_ptr<StoreBackend> LocalStore::for_forked_child() const {
  OpenOptions to_read = options_;
  to_read.access = Access::kRead;
  to_read.identity = identity();
  return std::make_shared<LocalStore>(location(), to_read, /*is_forked=*/true);
}

std::vector<storage::Location> LocalStore::folders() const {
  std::vector all{location()};
  for (const std::filesystem::path& drive : drives_) all.push_back(location() / drive);
  return all;
}

bool LocalStore::has_passed(const storage::History::Point& point) {
  return writer_ ? writer_->has_passed(point) : reader_->has_passed(point);
}

std::shared_ptr<const GraphBackend> LocalStore::snapshot(std::string_view key) {
  if (key.empty()) return local_graph(latest(), executor_);
  std::shared_ptr<const storage::Graph> graph = writer_ ? from_memory(key) : nullptr;
  if (graph) return local_graph(std::move(graph), executor_);
  return local_graph(graph_of(storage::state_with_key(store_folder(), key, *runtime())), executor_);
}

std::shared_ptr<const GraphBackend> LocalStore::snapshot_at(const AsOf& as_of) {
  return local_graph(graph_of(storage::state_as_of(store_folder(), as_of, *runtime())), executor_);
}

ChangeSource LocalStore::changes(std::int64_t after_commit) {
  store_folder().check_not_replaced();
  return [reader = std::make_shared<storage::ChangeReader>(location(), after_commit, *runtime())] {
    return reader->next();
  };
}

StoreInfo LocalStore::info() {
  store_folder().check_not_replaced();
  if (reader_) reader_->latest();
  const storage::records::Settings settings = writer_ ? writer_->settings() : reader_->settings();
  const storage::Garbage garbage =
      storage::measure_garbage(store_folder(), drives_, settings);  // while we pin none
  const auto graph = latest();
  const std::uint64_t published = storage::published_commit(location()).value_or(graph->commit());
  StoreInfo info{.format_version = writer_ ? storage::kFormatVersion : reader_->format_version(),
                 .commit = static_cast<std::int64_t>(graph->commit()),
                 .vertices = static_cast<std::int64_t>(graph->vertex_count()),
                 .edges = static_cast<std::int64_t>(graph->edge_count()),
                 .pending_edits = static_cast<std::int64_t>(graph->pending_edits()),
                 .unpublished_commits = static_cast<std::int64_t>(
                     graph->commit() - std::min(published, graph->commit())),
                 .pinned_snapshots = garbage.pinned_snapshots,
                 .chunk_bytes = graph->chunk_bytes(),
                 .bytes = storage::bytes_under(location()),
                 .reclaimable_bytes = garbage.bytes,
                 .retention_seconds = static_cast<double>(settings.retention_microseconds) / 1e6,
                 .holds = garbage.holds,
                 .follows = settings.follows,
                 .shard = static_cast<int>(graph->shard().index),
                 .shards = static_cast<int>(graph->shard().count),
                 .epoch_memory_bytes = query::budget_for_mapped_epoch(*graph)};
  if (const std::scoped_lock lock(promotion_mutex_); follower_)
    info.follow_error = follower_->error();
  for (const std::filesystem::path& drive : drives_) {
    info.folders.push_back(
        {.path = location().path() / drive, .bytes = storage::bytes_under(location() / drive)});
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

StoreStats LocalStore::stats() {
  StoreStats stats;
  if (writer_) {
    stats = {.commit = static_cast<std::int64_t>(writer_->last_commit()),
             .pending_edits = static_cast<std::int64_t>(writer_->pending_edits()),
             .calls = writer_->meter().stats()};
  } else {
    const std::shared_ptr<const storage::Graph> graph = reader_->last_readable();
    stats = {.commit = static_cast<std::int64_t>(graph->commit()),
             .pending_edits = static_cast<std::int64_t>(graph->pending_edits())};
  }
  runtime()->memory().report(stats);
  if (const std::scoped_lock lock(promotion_mutex_); follower_)
    stats.seconds_behind = follower_->seconds_behind();
  return stats;
}

ServerStats LocalStore::server_stats() {
  fail(ErrorCode::kUnsupported, "{} was opened here, and has no server", location().string());
}

BackupSummary LocalStore::backup(const std::filesystem::path& folder,
                                 const ProgressHandler& on_progress, const BackupOptions& options) {
  const storage::History::Point expected = seen().get().value();
  storage::PinnedState original = storage::state_as_of(store_folder(), {}, *runtime());
  if (!original.state.history.includes(expected)) storage::fail_replaced(location());
  if (!options.as_of.is_latest())
    original = storage::state_as_of(store_folder(), options.as_of, *runtime());
  return storage::back_up(storage::original_in(location(), std::move(original), *runtime()), folder,
                          options.incremental, on_progress);
}

std::int64_t LocalStore::commit(const storage::EditRequest& edits, const CommitOptions& options) {
  return static_cast<std::int64_t>(paced("commit", edits.size(), [&] {
    return writer_->commit(edits, options.request_id, options.edge_ids);
  }));
}

ImportSummary LocalStore::append_files(const std::vector<EdgeFile>& files,
                                       const ImportOptions& options, std::string_view request_id) {
  return paced("append", 0,
               [&] { return storage::append_to_store(*writer_, files, options, request_id); });
}

Column LocalStore::import_column(const std::string& name, const std::filesystem::path& file,
                                 const ColumnOptions& options) {
  const auto add = [&](const storage::ColumnTarget& target) {
    return std::vector{storage::add_column(target, name, file, options)};
  };
  return add_columns(require_writer(), add, options)[0];
}

Column LocalStore::import_column(const ArrayColumn& rows, const ColumnOptions& options) {
  const auto add = [&](const storage::ColumnTarget& target) {
    return std::vector{storage::add_array_column(target, rows, options)};
  };
  return add_columns(require_writer(), add, options)[0];
}

void LocalStore::import_columns(const storage::SpooledColumns& columns,
                                const ProgressHandler& on_progress) {
  const auto add = [&](const storage::ColumnTarget& target) {
    return storage::add_spooled_columns(target, columns);
  };
  add_columns(require_writer(), add, {.on_progress = on_progress});
}

void LocalStore::tag(const std::string& name, std::string_view key) {
  key.empty() ? storage::drop_tag(require_writer(), name)
              : storage::add_tag(require_writer(), name, key);
}

void LocalStore::set_retention(double seconds) {
  storage::set_retention(require_writer(), seconds);
}

std::int64_t LocalStore::restore_to(const AsOf& as_of, const ProgressHandler& on_progress) {
  storage::Writer& writer = require_writer();
  const storage::PinnedState earlier = storage::state_as_of(store_folder(), as_of, *runtime());
  return static_cast<std::int64_t>(
      writer.commit_return(*graph_of(earlier), earlier.state, on_progress));
}

void LocalStore::promote() {
  storage::Writer& writer = require_writer();
  const std::scoped_lock lock(promotion_mutex_);
  follower_.reset();
  writer.change_settings([](storage::records::Settings& settings) { settings.follows.clear(); });
}

CompactionSummary LocalStore::compact(const ProgressHandler& on_progress) {
  const storage::CompactionResult result = require_writer().compact(on_progress);
  return {.edits = static_cast<std::int64_t>(result.edits),
          .partitions_written = result.partitions_written};
}

std::shared_ptr<const storage::Graph> LocalStore::latest() {
  return writer_ ? writer_->latest() : reader_->latest();
}

std::shared_ptr<const storage::Graph> LocalStore::graph_of(
    const storage::PinnedState& state) const {
  return storage::graph_of(store_folder(), state, *runtime());
}

std::shared_ptr<const storage::Graph> LocalStore::from_memory(std::string_view key) {
  const std::optional<std::uint64_t> commit = storage::GraphKey::commit_in(key);
  if (!commit) return nullptr;
  for (int waits = 0;
       waits < 250 && writer_->last_commit() < *commit && !writer_->settings().follows.empty();
       ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  std::shared_ptr<const storage::Graph> graph = writer_->at(*commit);
  return graph && graph->key().text() == key ? graph : nullptr;
}

const storage::StoreFolder& LocalStore::store_folder() const {
  return writer_ ? writer_->folder() : reader_->folder();
}

storage::Writer& LocalStore::require_writer() {
  if (!writer_) {
    fail(ErrorCode::kInvalidArgument, "{} is open only to read{}", location().string(),
         is_forked_ ? " in a forked child" : ": open it with Access::kWrite");
  }
  return *writer_;
}

std::shared_ptr<StoreBackend> open_local_store(const std::filesystem::path& folder,
                                               const OpenOptions& options) {
  storage::require_marker(folder);
  // The path is watched for another store, and the working folder may change.
  return std::make_shared<LocalStore>(std::filesystem::absolute(folder), options,
                                      /*is_forked=*/false);
}

std::shared_ptr<StoreBackend> open_follower(const std::filesystem::path& folder,
                                            std::unique_ptr<storage::Primary> primary,
                                            OpenOptions options,
                                            const ProgressHandler& on_progress) {
  if (!storage::path_exists(folder / storage::kMarkerFile))
    storage::copy_primary(*primary, folder, on_progress);
  options.access = Access::kWrite;
  const auto store =
      std::make_shared<LocalStore>(std::filesystem::absolute(folder), options, /*is_forked=*/false);
  store->follow(std::move(primary));
  return store;
}

}  // namespace edgeloam::detail
