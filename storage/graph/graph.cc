#include "storage/graph/graph.h"

#include <map>
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/catalog.h"
#include "storage/delta/net_changes.h"
#include "storage/format/record_codec.h"

namespace edgeloam::storage {
namespace {

Adjacency load_adjacency(const Path& store, const CatalogContents& contents, Direction direction,
                         const Graph* earlier) {
  std::map<std::int64_t, std::shared_ptr<const Partition>> known;
  if (earlier != nullptr) {
    for (const auto& partition : earlier->adjacency(direction).sealed.partitions()) {
      known[partition->segment().id()] = partition;
    }
  }
  Adjacency::Partitions partitions;
  std::int64_t next_vertex = 0;
  for (const auto& record : contents.partitions.at({.edge_type = 0, .direction = direction})) {
    if (record.first_vertex != next_vertex) break;
    next_vertex += record.vertices;
    auto& partition = known[record.segment.id];
    if (!partition)
      partition =
          std::make_shared<const Partition>(store / contents.path_of(record.segment), record);
    partitions.push_back(partition);
  }
  Adjacency adjacency(std::move(partitions));
  if (std::cmp_not_equal(adjacency.edge_count(), contents.manifest.edge_types.at(0).edges)) {
    fail_damaged(store, "its partitions do not add up to the graph");
  }
  return adjacency;
}

}  // namespace

Graph::Graph(const Path& store, const CatalogContents& contents, const Graph* earlier)
    : commit_(contents.manifest.sealed_commit),
      edge_count_(contents.manifest.edge_types.at(0).edges) {
  const records::Manifest& manifest = contents.manifest;
  if (earlier != nullptr && earlier->store_id() != manifest.store_id) {
    fail(ErrorCode::kNotFound, "{} was replaced by another store: open it again", store.string());
  }
  sealed_ = std::make_shared<const Sealed>(
      Sealed{.store_id = manifest.store_id,
             .commit = commit_,
             .chunk_bytes = static_cast<std::uint64_t>(manifest.chunk_bytes),
             .out = load_adjacency(store, contents, Direction::kOut, earlier),
             .in = load_adjacency(store, contents, Direction::kIn, earlier)});

  const records::VertexType& vertices = manifest.vertex_types.at(0);
  std::vector<std::shared_ptr<const IdRun>> runs;
  for (const records::IdRun& run : vertices.id_runs) {
    runs.push_back(std::make_shared<const IdRun>(store / contents.path_of(run.segment), run));
    text_ids_ = text_ids_ || run.kind == records::IdKind::TEXT;
  }
  ids_ = std::make_shared<IdMap>(std::move(runs));
  index_count_ = ids_->sealed_size();
  removed_ = std::make_shared<const std::vector<Vertex>>(unpack_array<Vertex>(vertices.removed));
}

std::shared_ptr<const Graph> Graph::after(std::span<const std::shared_ptr<const Commit>> log,
                                          unsigned threads) const {
  const auto first =
      std::ranges::upper_bound(log, commit_, {}, [](auto& commit) { return commit->number; });
  const std::span commits(first, log.end());
  if (commits.empty()) return shared_from_this();

  const auto next = std::make_shared<Graph>(*this);
  for (const auto& commit : commits) {
    ids_->append(next->index_count_, commit->new_ids);
    next->index_count_ += static_cast<Vertex>(commit->new_ids.size());
    next->text_ids_ = next->text_ids_ || std::ranges::any_of(commit->new_ids, [](const Id& id) {
                        return std::holds_alternative<std::string>(id);
                      });
    next->pending_edits_ += commit->edits.size();
    next->commit_ = commit->number;
  }
  const NetChanges changes(*this, commits);
  next->out_edits_ = out_edits_.after(changes.out, sealed_->out, threads);
  next->in_edits_ = in_edits_.after(changes.in, sealed_->in, threads);
  next->edge_count_ = sealed_->out.edge_count() + next->out_edits_.edge_surplus();
  if (changes.removed) next->removed_ = changes.removed;
  return next;
}

std::vector<Vertex> Graph::neighbors(Vertex vertex, Direction direction) const {
  const LiveList list = adjacency(direction).list(vertex);
  std::vector<Vertex> neighbors(list.degree);
  list.copy_to(neighbors.begin());
  return neighbors;
}

std::optional<Vertex> Graph::find(const Id& id) const {
  const Vertex vertex = ids_->find_all({&id, 1}).front();
  if (vertex >= index_count_ || is_removed(vertex)) return std::nullopt;
  return vertex;
}

Id Graph::id_of(Vertex vertex) const {
  Id id = ids_->at(vertex);
  if (text_ids_ && std::holds_alternative<std::int64_t>(id)) return to_string(id);
  return id;
}

Vertex Graph::checked_vertex(Index index) const {
  if (index < 0 || index >= index_count_) {
    fail(ErrorCode::kNotFound, "index {} is not a vertex: the graph has {} indices", index,
         index_count_);
  }
  if (is_removed(static_cast<Vertex>(index)))
    fail(ErrorCode::kNotFound, "the vertex with index {} was removed", index);
  return static_cast<Vertex>(index);
}

std::vector<const Segment*> Graph::segments() const {
  std::vector<const Segment*> segments;
  for (const auto& run : ids_->runs()) {
    if (run->segment() != nullptr) segments.push_back(run->segment());
  }
  for (const Adjacency* adjacency : {&sealed_->out, &sealed_->in}) {
    for (const auto& partition : adjacency->partitions()) segments.push_back(&partition->segment());
  }
  return segments;
}

}  // namespace edgeloam::storage
