#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "storage/format/edge_data.h"
#include "storage/format/page.h"

namespace edgeloam::storage {

/// These numbers are stored.
enum class EditKind : std::uint16_t {
  kAddEdge = 0,
  kRemoveEdge = 1,
  kAddVertex = 2,
  kRemoveVertex = 3
};

/// An edit of a vertex has it as both ends.
struct Edit {
  bool is_of_edge() const { return kind <= EditKind::kRemoveEdge; }

  EditKind kind;
  std::uint16_t type;  ///< Of the edge, or of the vertex.
  Vertex source;
  Vertex target;
};

/// New values for rows of one column, in order.
struct RowUpdates {
  std::vector<std::uint64_t> rows;
  std::string values;
};

/// Edits as they are logged, in order: their ends are vertex indices.
struct Commit {
  std::uint64_t edit_count() const {
    std::uint64_t count = edits.size();
    for (const RowUpdates& column : row_updates) count += column.rows.size();
    return count;
  }

  std::uint64_t number = 0;                ///< From 1, with no gaps.
  std::vector<std::vector<Id>> new_ids{};  ///< By vertex type. They take the next indices.
  std::vector<Edit> edits{};
  std::vector<EdgeData> edge_data{};            ///< For each added edge of a type with columns.
  std::vector<std::uint64_t> edge_id_counts{};  ///< Afterwards, by type; empty if none has ids.
  std::vector<RowUpdates> row_updates{};        ///< By column; those at the end may be left out.
};

using Commits = std::vector<std::shared_ptr<const Commit>>;

/// What a pending edit takes at the most: in the log, in both overlays, and while it is folded.
inline constexpr std::uint64_t kBytesPerEdit = 256;

}  // namespace edgeloam::storage
