#include <edgeloam/database.h>

#include <mutex>
#include <utility>

#include "engine/snapshot_state.h"
#include "storage/format/store_layout.h"
#include "storage/import/importer.h"

namespace edgeloam {

std::string_view version() { return EDGELOAM_VERSION; }

ImportSummary import_files(const std::filesystem::path& folder,
                           const std::vector<std::filesystem::path>& files,
                           const ImportOptions& options) {
  return storage::import_store(folder, files, options);
}

struct Database::State {
  std::shared_ptr<const storage::Graph> latest() {
    const std::scoped_lock lock(mutex);
    return graph = storage::Graph::open_latest(folder, graph);
  }

  std::filesystem::path folder;
  std::shared_ptr<query::Executor> executor;
  std::mutex mutex;
  std::shared_ptr<const storage::Graph> graph;
};

Database::Database(std::shared_ptr<State> state) : state_(std::move(state)) {}

Database Database::open(const std::filesystem::path& folder, const OpenOptions& options) {
  storage::check_marker(folder);
  auto state = std::make_shared<State>();
  // Files are opened as they are needed, and the working folder may have changed by then.
  state->folder = std::filesystem::absolute(folder);
  state->executor = std::make_shared<query::Executor>(Budget(options.resources), options.xclbin,
                                                      options.on_notice);
  state->latest();
  return Database(std::move(state));
}

Snapshot Database::snapshot() const {
  return Snapshot(std::make_shared<const Snapshot::State>(
      Snapshot::State{.graph = state_->latest(), .executor = state_->executor}));
}

StoreInfo Database::info() const {
  const auto graph = state_->latest();
  StoreInfo info{.format_version = storage::kFormatVersion,
                 .vertices = graph->vertex_count(),
                 .edges = static_cast<std::int64_t>(graph->edge_count()),
                 .chunk_bytes = graph->chunk_bytes(),
                 .bytes = storage::bytes_under(state_->folder)};
  for (const Direction direction : {Direction::kOut, Direction::kIn}) {
    for (const auto& partition : graph->adjacency(direction).partitions()) {
      partition->segment().checksums();  // so that a missing or shortened file is an error
      ++info.partitions;
      info.chunks += std::ssize(partition->chunks());
    }
  }
  return info;
}

}  // namespace edgeloam
