#pragma once

#include <edgeloam/types.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "storage/delta/commit.h"
#include "storage/delta/live_list.h"
#include "storage/graph/id_map.h"

namespace edgeloam::storage {

struct CatalogContents;

/// The graph after one commit: a generation of sealed files, and an overlay of the edits since. It
/// holds all that it needs of the catalog, and never calls RocksDB. Immutable, and safe from many
/// threads. Its files stay only as long as a SnapshotPin keeps them.
class Graph : public std::enable_shared_from_this<Graph> {
 public:
  /// The sealed part alone. It takes over the unchanged segments of `earlier`, which may be null,
  /// so that their pages are not checked again.
  Graph(const Path& store, const CatalogContents& contents, const Graph* earlier);

  /// With those of `log` that come after commit(). Requires the log of this generation.
  std::shared_ptr<const Graph> after(std::span<const std::shared_ptr<const Commit>> log,
                                     unsigned threads) const;

  std::int64_t store_id() const { return sealed_->store_id; }
  std::uint64_t commit() const { return commit_; }
  /// The last commit that is in the sealed files, which names the generation.
  std::uint64_t sealed_commit() const { return sealed_->commit; }
  std::uint64_t pending_edits() const { return pending_edits_; }
  std::uint64_t chunk_bytes() const { return sealed_->chunk_bytes; }

  /// A removed vertex keeps its index.
  Vertex index_count() const { return index_count_; }
  Vertex vertex_count() const { return index_count_ - static_cast<Vertex>(removed_->size()); }
  std::uint64_t edge_count() const { return edge_count_; }
  std::span<const Vertex> removed() const { return *removed_; }
  bool is_removed(Vertex vertex) const { return std::ranges::binary_search(*removed_, vertex); }

  LiveAdjacency adjacency(Direction direction) const {
    if (direction == Direction::kOut) return {.sealed = sealed_->out, .overlay = out_edits_};
    return {.sealed = sealed_->in, .overlay = in_edits_};
  }
  std::vector<Vertex> neighbors(Vertex vertex, Direction direction) const;

  /// Shared with the generation's other graphs, so it may know later ids.
  IdMap& ids() const { return *ids_; }
  std::optional<Vertex> find(const Id& id) const;
  /// As text once the store has any text id.
  Id id_of(Vertex vertex) const;
  /// Throws kNotFound unless the index is a vertex.
  Vertex checked_vertex(Index index) const;

  std::vector<const Segment*> segments() const;

 private:
  struct Sealed {
    std::int64_t store_id;
    std::uint64_t commit;
    std::uint64_t chunk_bytes;
    Adjacency out;
    Adjacency in;
  };

  std::shared_ptr<const Sealed> sealed_;
  std::shared_ptr<IdMap> ids_;
  Overlay out_edits_;
  Overlay in_edits_;
  std::shared_ptr<const std::vector<Vertex>> removed_;
  std::uint64_t commit_;
  std::uint64_t pending_edits_ = 0;
  std::uint64_t edge_count_;
  Vertex index_count_ = 0;
  bool text_ids_ = false;
};

}  // namespace edgeloam::storage
