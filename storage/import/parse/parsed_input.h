#pragma once

#include <edgeloam/import_options.h>
#include <edgeloam/schema.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "storage/graph/graph.h"
#include "storage/import/parse/edge_blocks.h"
#include "storage/import/parse/input_vertices.h"
#include "storage/import/parse/row_layout.h"
#include "storage/import/table/staged_table.h"
#include "storage/import/table/typer.h"
#include "storage/runtime/collective.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::storage {

/// How many vertices a header may declare, which cost time and disk without being in the file.
inline constexpr std::int64_t kMostDeclared = IdKeys::kFirstInterned - 1;

/// How an import shares out its memory. The store does not depend on it.
struct ImportLimits {
  static ImportLimits within(std::uint64_t memory_bytes, Workers workers) {
    constexpr std::uint64_t kBytesPerThread = 32 << 20;  // a block as text, and twice as edges
    const std::uint64_t quarter = memory_bytes / 4;
    return {.workers = workers.at_most(quarter / kBytesPerThread),
            .block_bytes = quarter,
            .id_bytes = quarter,
            .sort_bytes = 2 * quarter};
  }

  Workers workers{};
  /// Parsed edges, and interned ids, beyond these go to disk.
  std::uint64_t block_bytes = UINT64_MAX;
  std::uint64_t id_bytes = UINT64_MAX;
  /// For the edges that are being sorted.
  std::uint64_t sort_bytes = UINT64_MAX;
};

struct ColumnTarget;
/// Adds columns once the vertices and edges are sealed.
using ColumnJob = std::function<void(const ColumnTarget&)>;

/// The store that an append is for, as it was when the reading began.
struct Destination {
  std::shared_ptr<const Graph> graph;
  records::Manifest manifest;
};

/// The rows that came with the vertices, or with the edges, of one type.
struct InputTable {
  StagedTable rows;
  const Typer* typer;
  /// A message for the case that no edge has any of the ids, where their column is a guess.
  Diagnostic if_ids_miss{};
};

/// All that an import has read. What is beyond the limits lies in scratch files.
class ParsedInput {
 public:
  using BlockFilter = std::function<bool(const EdgeBlock& without_rows)>;

  /// With no folder, the scratch files are in memory too.
  ParsedInput(Location scratch_folder, const ImportLimits& limits,
              std::optional<Destination> destination = {});

  /// Each numbers a type as it first appears. In an append, each throws kNotFound for one that the
  /// store lacks, unless it `may_be_new`.
  int vertex_type(std::string name);
  int edge_type(EdgeType type, bool may_be_new = false);
  /// In an append: its number in the store, or -1 for a new one.
  int stored_edge_type(int type) const { return stored_types_[type]; }
  /// How the store's import read such a file. Null unless this is an append.
  const records::Recipe* recipe_for(const EdgeFile& file) const;
  /// Whether the rows of that vertex type have made edges, which skipping a row cannot take back.
  bool has_foreign_keys(int vertex_type) const {
    return std::ranges::any_of(foreign_keys, [&](const auto& key) {
      return schema.edge_types[key.first].source_type == vertex_type;
    });
  }
  bool is_known_id(const std::string& id) const;

  /// The one for all tables of a vertex type, or of a relation.
  Typer& typer(bool of_edges, const std::string& owner,
               const std::map<std::string, std::string>& column_types);
  InputTable& table(bool of_edges, int type, const Typer& its_typer);

  /// Gives its rows their edge ids, unless they have some. Its keys must be of the present
  /// generation.
  void add(EdgeBlock block);
  /// The same for a format whose ids are integers, which become the block's edges.
  void add_rows(EdgeBlock block, std::span<const std::int64_t> sources,
                std::span<const std::int64_t> targets);
  /// Safe from many threads.
  IdKey key_of(int vertex_type, std::int64_t id) {
    return IdKeys::is_small(id) ? static_cast<IdKey>(id)
                                : vertices[vertex_type].keys->intern(std::to_string(id));
  }
  /// The same for cells that to_ids() has made.
  IdKey key_of(int vertex_type, const Cells& ids, std::size_t row);
  /// Each makes vertices exist even with no edge. A range lies within 0 to kMostDeclared.
  void declare_range(int vertex_type, std::int64_t first, std::int64_t end);
  void declare_ids(int vertex_type, const Cells& ids);
  /// At least this many are to come, so that too small a disk shows early.
  void expect_edges(std::uint64_t count) const;

  bool ids_need_room() const;
  /// Requires that no block with the present keys is still to be added.
  void end_generation();
  /// After the last block, and before vertices are numbered.
  void end_reading();
  /// Frees their memory and their scratch files, once they are sealed.
  void drop_edges();

  /// Where ranks import together, each has kept only some stripes of the rows. Once the vertices
  /// are numbered, this gives each rank the edges that have an end on its shard.
  void send_edges_to_owners(Collective& ranks);

  /// Each visits blocks on the limits' threads, and the second keeps what `visit` changes.
  void read_blocks(int edge_type,
                   const std::function<void(const EdgeBlock&, unsigned worker)>& visit) const;
  void update_blocks(const BlockFilter& wanted, const std::function<void(EdgeBlock&)>& visit);

  void read_blocks_in_order(const std::function<void(const EdgeBlock&)>& visit) const;

  /// With the reverses of mirrored edges.
  std::uint64_t edge_count(int type) const { return edge_counts_[type]; }
  std::uint64_t edge_count() const { return std::reduce(edge_counts_.begin(), edge_counts_.end()); }
  std::uint64_t id_count(int type) const { return id_counts_[type]; }
  bool has_given_ids(int type) const { return has_given_ids_[type]; }
  bool has_given_ids() const { return std::ranges::count(has_given_ids_, true) != 0; }
  std::uint64_t memory_bytes() const { return block_bytes_ + id_bytes(); }

  const ImportLimits& limits() const { return limits_; }
  const Location& scratch_folder() const { return scratch_folder_; }
  ScratchFile& id_file() { return id_file_; }

  const std::optional<Destination> store;
  /// The stripes of each type's rows that it keeps. It counts and numbers all the rows.
  Shard stripes;
  /// Of all rows, as far as they can be compared before they are numbered. Only with stripes.
  std::uint64_t row_checksum = 0;
  std::function<void(std::uint64_t edges)> on_expected_edges;
  /// Called between blocks, and may throw to stop the import.
  std::function<void()> between_blocks;
  Schema schema{.vertex_types = {}, .edge_types = {}};
  std::deque<InputVertices> vertices;  ///< By type.
  /// For the columns of arrays and of data sets, which an append does not add.
  std::vector<ColumnJob> column_jobs;
  std::map<std::pair<bool, int>, InputTable> tables;  ///< By whether it is of edges, and its type.
  std::map<std::pair<bool, int>, records::Recipe> recipes;
  /// The edge types that come from tables of vertices, each with the groups of those.
  std::map<int, std::set<std::string>> foreign_keys;
  TimeUnits time_units;
  TimesSeen times_seen;
  std::vector<ColumnUse> uses;         ///< Of the columns that have a role.
  std::set<std::string> column_names;  ///< Of all files.
  std::optional<Digest> digest;        ///< If set, it gets the tables' rows.
  std::string empty_file;              ///< The first that has no edge.
  std::uint64_t column_bytes = 0;      ///< Of those whose size is known ahead.
  std::int64_t bad_lines = 0;
  /// The last file that had a header, which later shards must agree with.
  std::optional<std::pair<std::string, RowLayout>> last_header;
  bool has_noticed_other_columns = false;

 private:
  struct HeldBlock {
    EdgeBlock block;  // with no rows while they are on disk
    std::uint64_t offset = 0;
    std::size_t rows_on_disk = 0;
    bool has_ids = false;
  };

  void hold(EdgeBlock block);
  void hold_own_stripes(const EdgeBlock& block);
  void mark_small_ids(const EdgeBlock& block);
  std::uint64_t id_bytes() const;
  int find_stored(const EdgeType& type, bool may_be_new) const;
  void load(const HeldBlock& held, EdgeBlock& into) const;
  void save(const EdgeBlock& block, std::uint64_t offset);

  Location scratch_folder_;
  ImportLimits limits_;
  std::optional<ScratchFile> block_file_;
  ScratchFile id_file_;
  std::map<std::tuple<std::string, int, int, bool, bool>, int> edge_type_numbers_;
  std::vector<int> stored_types_;
  std::map<std::pair<bool, std::string>, Typer> typers_;
  std::shared_ptr<ScratchFile> table_file_;
  std::map<int, records::Recipe> stored_recipes_;  // of the store's edge types, but for reverses
  std::vector<std::uint64_t> id_counts_;           // by edge type, as are the next three
  std::vector<std::vector<std::size_t>> block_numbers_;
  std::vector<bool> has_given_ids_;
  std::vector<std::uint64_t> edge_counts_;
  std::map<int, std::uint64_t> rows_read_;  // by edge type, if there are stripes
  std::deque<HeldBlock> blocks_;            // in the order of the input
  std::uint64_t block_bytes_ = 0;
  std::size_t generation_ = 0;
};

}  // namespace edgeloam::storage
