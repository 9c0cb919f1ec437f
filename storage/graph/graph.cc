#include "storage/graph/graph.h"

#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/published.h"

namespace edgeloam::storage {

std::shared_ptr<const Graph> Graph::open_latest(const Path& store,
                                                std::shared_ptr<const Graph> known) {
  auto pin = std::make_shared<const SnapshotPin>(SnapshotPin::latest(store));
  if (known && known->pin_->folder() == pin->folder()) return known;
  return std::make_shared<const Graph>(store, std::move(pin));
}

Graph::Graph(const Path& store, std::shared_ptr<const SnapshotPin> pin) : pin_(std::move(pin)) {
  const CatalogContents contents = pin_->read();
  const records::Manifest& manifest = contents.manifest;
  const auto path_of = [&](const records::SegmentFile& segment) {
    return store / manifest.folders.at(segment.folder) / segment.name;
  };
  chunk_bytes_ = manifest.chunk_bytes;
  edge_count_ = manifest.edge_types.at(0).edges;

  for (const records::IdRun& run : manifest.vertex_types.at(0).id_runs) {
    id_runs_.push_back(std::make_shared<const IdRun>(path_of(run.segment), run));
    vertex_count_ += id_runs_.back()->size();
  }

  const auto load = [&](Direction direction) {
    Adjacency::Partitions partitions;
    std::int64_t next_vertex = 0;
    for (const auto& record : contents.partitions.at({.edge_type = 0, .direction = direction})) {
      if (record.first_vertex != next_vertex) break;
      next_vertex += record.vertices;
      partitions.push_back(std::make_shared<const Partition>(path_of(record.segment), record));
    }
    Adjacency adjacency(std::move(partitions));
    if (adjacency.vertex_count() != vertex_count_ || adjacency.edge_count() != edge_count_) {
      fail_damaged(pin_->folder(), "its partitions do not add up to the graph");
    }
    return adjacency;
  };
  out_ = load(Direction::kOut);
  in_ = load(Direction::kIn);
}

std::optional<Vertex> Graph::find(const Id& id) const {
  Vertex first = 0;
  for (const auto& run : id_runs_) {
    if (const auto position = run->find(id)) return first + *position;
    first += run->size();
  }
  return std::nullopt;
}

Id Graph::id_of(Vertex vertex) const {
  auto run = id_runs_.begin();
  for (; vertex >= (*run)->size(); ++run) vertex -= (*run)->size();
  return (*run)->at(vertex);
}

Vertex Graph::checked_vertex(Index index) const {
  if (index < 0 || index >= vertex_count_) {
    fail(ErrorCode::kNotFound, "index {} is not a vertex: the graph has {}", index, vertex_count_);
  }
  return static_cast<Vertex>(index);
}

}  // namespace edgeloam::storage
