#pragma once

#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "storage/format/commit.h"
#include "storage/graph/graph_key.h"
#include "storage/graph/live_list.h"
#include "storage/graph/table.h"
#include "storage/graph/time_text.h"
#include "storage/graph/vertex_set.h"
#include "storage/graph/words.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::storage {

struct CatalogContents;
namespace records {
class Manifest;
}

/// The edges of one type, as a snapshot has them.
struct EdgeSet {
  /// Throws where damage kept that direction's edits from being folded.
  LiveAdjacency adjacency(Direction direction) const {
    const Overlay& overlay = direction == Direction::kOut ? out_edits : in_edits;
    overlay.require_whole();
    return {.sealed = direction == Direction::kOut ? *out : *in, .overlay = overlay};
  }
  /// The type of the vertices that have lists in that direction, and of those in the lists.
  int own_type(Direction direction) const {
    return direction == Direction::kOut ? source_type : target_type;
  }
  int neighbor_type(Direction direction) const {
    return direction == Direction::kOut ? target_type : source_type;
  }

  int source_type = 0;
  int target_type = 0;
  EdgeColumns columns{};
  std::uint64_t edge_count = 0;
  std::uint64_t id_count = 0;  ///< A removed edge's id is not used again.
  std::shared_ptr<const Adjacency> out{};
  std::shared_ptr<const Adjacency> in{};
  Overlay out_edits{};
  Overlay in_edits{};
  int reverse_of = -1;  ///< The type whose lists and edits these are, with the directions swapped.
};

using WordsByColumn = std::map<int, Words>;
void add_words(WordsByColumn& words, const Commit& commit);

/// The graph after one commit: a generation of sealed files, and an overlay of the edits since. It
/// holds all that it needs of the catalog, and never calls RocksDB. Immutable, and safe from many
/// threads. Its files stay only as long as a SnapshotPin keeps them.
class Graph : public std::enable_shared_from_this<Graph> {
 public:
  /// The sealed part alone. It takes over the unchanged segments of `earlier`, which may be null,
  /// so that their pages are not checked again.
  Graph(const Location& store, const CatalogContents& contents, const Graph* earlier);

  /// With those of `log` that come after commit(). Requires the log of this generation.
  std::shared_ptr<const Graph> after(std::span<const std::shared_ptr<const Commit>> log,
                                     const Runtime& runtime) const;

  /// The same with no edges but those of these types. This must outlive it.
  std::shared_ptr<const Graph> with_only(std::span<const int> edge_types) const;
  /// The graph that it is such a part of, or else itself.
  const Graph& whole() const { return whole_ != nullptr ? *whole_ : *this; }

  /// Whether the manifest names the sealed files that this graph has.
  bool is_generation_of(const records::Manifest& manifest) const;
  const GraphKey& key() const { return key_; }
  std::uint64_t commit() const { return commit_; }
  /// The last commit that is in the sealed files.
  std::uint64_t sealed_commit() const { return sealed_->commit; }
  /// The digest of the key at that commit.
  std::uint64_t sealed_digest() const { return sealed_->digest; }
  std::uint64_t pending_edits() const { return pending_edits_; }
  /// What they take of memory, at the most.
  std::uint64_t pending_bytes() const { return pending_bytes_; }
  std::uint64_t chunk_bytes() const { return sealed_->chunk_bytes; }
  /// The size of the segments.
  std::uint64_t sealed_bytes() const { return sealed_->bytes; }

  /// How many folders the user gave for the partitions; 0 for an ordinary store and a backup.
  unsigned drive_count() const { return static_cast<unsigned>(sealed_->drives.size()); }
  /// The store's subfolder in each, to be joined to the store's folder.
  const std::vector<Path>& drives() const { return sealed_->drives; }

  /// Whose lists it has. Those of other vertices are empty, and the edge counts are its own.
  Shard shard() const { return sealed_->shard; }
  const Schema& schema() const { return sealed_->schema; }
  const VertexSet& vertices(int type = 0) const { return vertex_sets_[type]; }
  const EdgeSet& edges(int type = 0) const { return edge_sets_[type]; }
  const Table& table(int column) const { return tables_[column]; }
  /// Requires a column that has_words().
  const Words& words(int column) const { return words_.at(column); }
  const WordsByColumn& words() const { return words_; }
  /// The columns that imports have named as the times of their vertices.
  std::span<const int> vertex_times() const { return schema().vertex_times; }
  /// Throws kInvalidArgument for a number that cannot be in the store's unit.
  void check_time(DecimalTime number) const;
  std::span<const VertexSet> vertex_sets() const { return vertex_sets_; }
  std::span<const EdgeSet> edge_sets() const { return edge_sets_; }
  /// Indices for a column of vertices, and ids for one of edges.
  std::uint64_t row_count(const Column& column) const {
    return column.of_edges ? edges(column.type).id_count : vertices(column.type).index_count;
  }

  /// How many of those the column's table is for.
  std::uint64_t own_row_count(int column) const {
    return table(column).shard().count_below(row_count(schema().columns[column]));
  }

  /// Of all types.
  std::uint64_t vertex_count() const;
  std::uint64_t edge_count() const;
  /// Where each type starts when all indices are numbered in one range, then their number. Throws
  /// kUnsupported if that takes more than 32 bits.
  std::vector<Vertex> type_starts() const;

  std::vector<const Segment*> segments() const;

 private:
  struct Sealed {
    std::int64_t store_id;
    std::int64_t generation;
    std::uint64_t commit;
    std::uint64_t digest;
    std::uint64_t chunk_bytes;
    std::uint64_t bytes;
    Schema schema;
    std::vector<Path> drives;
    bool has_early_times;
    Shard shard;
  };

  void absorb(const Commit& commit);
  void mirror_reverses();

  std::shared_ptr<const Sealed> sealed_;
  std::vector<VertexSet> vertex_sets_;
  std::vector<EdgeSet> edge_sets_;
  std::vector<Table> tables_;
  WordsByColumn words_;
  const Graph* whole_ = nullptr;
  GraphKey key_;
  std::uint64_t commit_;
  std::uint64_t pending_edits_ = 0;
  std::uint64_t pending_bytes_ = 0;
  std::shared_ptr<Charge> ids_and_rows_;  // the pending ones, which a generation's graphs share
};

/// One column of a catalog, for which a whole Graph would be too much.
Table load_table(const Location& store, const CatalogContents& contents, int column);

/// What a commit takes of memory while it is pending, less the edges of vertices that it removes.
std::uint64_t pending_bytes_of(const Commit& commit);

}  // namespace edgeloam::storage
