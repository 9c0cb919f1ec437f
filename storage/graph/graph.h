#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "storage/graph/adjacency.h"
#include "storage/graph/id_run.h"

namespace edgeloam::storage {

class SnapshotPin;

/// One published state of a store. It loads the catalog's records once and never calls RocksDB
/// again. Immutable, and safe from many threads.
class Graph {
 public:
  /// Returns `known` if that is still the latest.
  static std::shared_ptr<const Graph> open_latest(const Path& store,
                                                  std::shared_ptr<const Graph> known = nullptr);

  Graph(const Path& store, std::shared_ptr<const SnapshotPin> pin);

  Vertex vertex_count() const { return vertex_count_; }
  std::uint64_t edge_count() const { return edge_count_; }
  std::uint64_t chunk_bytes() const { return chunk_bytes_; }

  const Adjacency& adjacency(Direction direction) const {
    return direction == Direction::kOut ? out_ : in_;
  }

  std::optional<Vertex> find(const Id& id) const;
  Id id_of(Vertex vertex) const;
  /// Throws kNotFound unless the index is a vertex.
  Vertex checked_vertex(Index index) const;

 private:
  std::shared_ptr<const SnapshotPin> pin_;
  std::vector<std::shared_ptr<const IdRun>> id_runs_;
  Adjacency out_;
  Adjacency in_;
  Vertex vertex_count_ = 0;
  std::uint64_t edge_count_ = 0;
  std::uint64_t chunk_bytes_ = 0;
};

}  // namespace edgeloam::storage
