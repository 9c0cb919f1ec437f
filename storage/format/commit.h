#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "storage/format/edge_data.h"
#include "storage/format/page.h"

namespace edgeloam::storage {

/// These numbers are stored.
enum class EditKind : std::uint16_t {
  kAddEdge = 0,
  kRemoveEdge = 1,  ///< With its parallel copies.
  kAddVertex = 2,
  kRemoveVertex = 3,
  // Only a request has these three. They are logged as the edits that they come to.
  kUpsertEdge = 5,
  kRemoveEdgeById = 6,
  kRemoveOlderEdges = 7,
  kRemoveCopy = 8,  ///< Only the copies with the time and the id in its EdgeData.
};

/// An edit of a vertex has it as both ends.
struct Edit {
  bool is_of_edge() const {
    return kind != EditKind::kAddVertex && kind != EditKind::kRemoveVertex;
  }
  /// Whether it has an EdgeData, if its type has any.
  bool has_data() const { return kind == EditKind::kAddEdge || kind == EditKind::kRemoveCopy; }

  EditKind kind;
  std::uint16_t type;  ///< Of the edge, or of the vertex.
  Vertex source;
  Vertex target;
};

/// New values for rows of one column, in order.
struct RowUpdates {
  /// Whether the i-th is set to have no value. Its values are then those of a blank row.
  bool is_null(std::size_t i) const { return i < nulls.size() && nulls[i] != 0; }

  std::vector<std::uint64_t> rows;
  std::string values;
  std::vector<std::uint64_t> erased;  ///< Of what the commit removes. It sets none of these.
  std::vector<std::uint8_t> nulls;    ///< Parallel to `rows`; those at the end may be left out.
  /// Each code in `values` with its word, old ones too. Some copy of the store may have erased
  /// that word, and this brings it back.
  std::map<std::int64_t, std::string> words;
};

/// Edits as they are logged, in order: their ends are vertex indices.
struct Commit {
  std::uint64_t edit_count() const {
    std::uint64_t count = edits.size();
    for (const RowUpdates& column : row_updates) count += column.rows.size();
    return count;
  }
  /// Whether it went straight into segments, so that its record only tells of it.
  bool is_sealing() const { return !notes.empty(); }
  bool is_of_format1() const { return author == 0; }

  std::uint64_t number = 0;                ///< From 1, with no gaps.
  std::vector<std::vector<Id>> new_ids{};  ///< By vertex type. They take the next indices.
  std::vector<Edit> edits{};
  std::vector<EdgeData> edge_data{};            ///< For each edit that has_data().
  std::vector<std::uint64_t> edge_id_counts{};  ///< Afterwards, by type; empty if none has ids.
  std::vector<RowUpdates> row_updates{};        ///< By column; those at the end may be left out.
  std::int64_t author = 0;                      ///< The term of the writer that first made it.
  std::int64_t time = 0;                        ///< Microseconds since 1970. It never falls.
  std::vector<std::string> notes{};             ///< In words: what it changed besides its edits.
};

using Commits = std::vector<std::shared_ptr<const Commit>>;

/// What a pending edit takes at the most: in the log, in both overlays, and while it is folded.
inline constexpr std::uint64_t kBytesPerEdit = 256;

}  // namespace edgeloam::storage
