#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/epoch_state.h"
#include "engine/snapshot_state.h"
#include "storage/text/vertex_list.h"

namespace edgeloam {

Snapshot::Snapshot(std::shared_ptr<const State> state) : state_(std::move(state)) {}

std::int64_t Snapshot::vertex_count() const { return state_->graph->vertex_count(); }

std::int64_t Snapshot::edge_count() const {
  return static_cast<std::int64_t>(state_->graph->edge_count());
}

std::int64_t Snapshot::commit() const { return static_cast<std::int64_t>(state_->graph->commit()); }

std::int64_t Snapshot::index_count() const { return state_->graph->index_count(); }

std::vector<Index> Snapshot::vertices() const {
  std::vector<Index> indices(index_count());
  std::iota(indices.begin(), indices.end(), 0);
  std::erase_if(indices, [&](Index index) {
    return state_->graph->is_removed(static_cast<storage::Vertex>(index));
  });
  return indices;
}

std::optional<Index> Snapshot::find(const Id& id) const { return state_->graph->find(id); }

Index Snapshot::index_of(const Id& id) const { return storage::require_vertex(*state_->graph, id); }

Id Snapshot::id_of(Index vertex) const {
  return state_->graph->id_of(state_->graph->checked_vertex(vertex));
}

std::vector<Index> Snapshot::parse_vertices(std::string_view list) const {
  return storage::parse_vertex_list(*state_->graph, list);
}

std::vector<Index> Snapshot::read_vertices(const std::filesystem::path& file) const {
  return storage::read_vertex_file(*state_->graph, file);
}

std::int64_t Snapshot::degree(Index vertex, Direction direction) const {
  const storage::Vertex checked = state_->graph->checked_vertex(vertex);
  return state_->graph->adjacency(direction).list(checked).degree;
}

std::vector<Index> Snapshot::neighbors(Index vertex, Direction direction) const {
  const storage::Vertex checked = state_->graph->checked_vertex(vertex);
  const storage::LiveList list = state_->graph->adjacency(direction).list(checked);
  std::vector<Index> neighbors(list.degree);
  list.copy_to(neighbors.begin());
  return neighbors;
}

Subgraph Snapshot::sample(std::span<const Index> seeds, const SampleOptions& options,
                          std::int64_t batch) const {
  const query::SampleJob job(state_->graph, {seeds.begin(), seeds.end()}, options,
                             {.batch_size = std::max<std::int64_t>(std::ssize(seeds), 1)}, batch);
  const auto source = state_->executor->sample(job);
  Subgraph subgraph{.batch = batch,
                    .vertices_per_hop = std::vector<std::int64_t>(job.hop_count() + 1),
                    .edges_per_hop = std::vector<std::int64_t>(job.hop_count())};
  if (!seeds.empty()) source->next(subgraph);
  return subgraph;
}

Epoch Snapshot::sample_epoch(std::vector<Index> seeds, const SampleOptions& options,
                             const BatchOptions& batching) const {
  return Epoch(std::make_unique<Epoch::State>(
      state_->executor, query::SampleJob(state_->graph, std::move(seeds), options, batching)));
}

PageRankResult Snapshot::pagerank(const PageRankOptions& options) const {
  return state_->executor->pagerank(state_->graph, options);
}

}  // namespace edgeloam
