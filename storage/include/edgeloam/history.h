// A store's past: the states that it keeps, and the changes between them.
#pragma once

#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace edgeloam {

/// Names a state of the graph in one of three ways. With none, it is the latest.
struct AsOf {
  bool is_latest() const { return tag.empty() && !commit && time.empty(); }

  std::string tag{};
  std::optional<std::int64_t> commit{};  ///< The graph just after the commit with that number.
  /// An ISO 8601 time, in UTC unless it has an offset, or a number of seconds since 1970.
  std::string time{};
};
EDGELOAM_FIELDS(AsOf, tag, commit, time)

enum class HoldKind { kTag, kRetention, kSnapshot };
EDGELOAM_CHOICES(HoldKind, (kTag, "tag"), (kRetention, "retention"), (kSnapshot, "snapshot"))

/// A tag, the retention or an open snapshot, which keeps an earlier state and all that it had.
struct Hold {
  HoldKind kind = HoldKind::kTag;
  std::string name{};  ///< Of a tag.
  /// A tag's commit, the retention's oldest, or the latest that the snapshot may be of.
  std::int64_t commit = 0;
  std::uint64_t bytes = 0;  ///< Of its files that the latest state has no use for.
};
EDGELOAM_FIELDS(Hold, kind, name, commit, bytes)

/// What a conditional commit has read.
enum class Read {
  kEverything,
  kVertex,    ///< Whether a vertex exists, and its rows.
  kOutEdges,  ///< A vertex's edges of one type, with their weights and times.
  kInEdges,
  kEdge,  ///< Whether an edge id exists, and its weight, time and rows.
};
EDGELOAM_CHOICES(Read, (kEverything, "everything"), (kVertex, "vertex"), (kOutEdges, "out-edges"),
                 (kInEdges, "in-edges"), (kEdge, "edge"))

enum class ChangeKind {
  kAddVertex,
  kRemoveVertex,  ///< With all of its edges, which are not listed.
  kAddEdge,
  kRemoveEdges,  ///< Every edge from the source to the target.
  kRemoveEdge,   ///< Only those of them that have this time and this id.
  kSetRow,
  kOther,  ///< A change of the schema, an imported column or a restore.
};
EDGELOAM_CHOICES(ChangeKind, (kAddVertex, "add-vertex"), (kRemoveVertex, "remove-vertex"),
                 (kAddEdge, "add-edge"), (kRemoveEdges, "remove-edges"),
                 (kRemoveEdge, "remove-edge"), (kSetRow, "set-row"), (kOther, "other"))

/// One effect of a commit. An undirected edge comes once for each direction.
struct Change {
  ChangeKind kind = ChangeKind::kOther;
  std::string type{};  ///< The vertex type or the edge type.
  Id source{};         ///< Also the id of a vertex, and of a row's vertex.
  Id target{};
  std::optional<EdgeId> edge_id{};  ///< Also of a row's edge.
  std::optional<float> weight{};
  std::optional<Time> time{};
  std::string column{};
  ValueType value_type = ValueType::kFloat32;
  std::vector<std::byte> values{};    ///< The row, as a gather would give it.
  std::string description{};          ///< Of any other change, in words.
  std::optional<std::string> word{};  ///< What the row's code stands for.
  bool is_null = false;               ///< Whether the row was set to have no value.

  bool operator==(const Change&) const = default;
};
EDGELOAM_FIELDS(Change, kind, type, source, target, edge_id, weight, time, column, value_type,
                values, description, word, is_null)

/// Changes of one commit, in order.
struct ChangeBatch {
  std::int64_t commit = 0;
  double time = 0;  ///< Of the commit, in seconds since 1970.
  std::vector<Change> changes{};
  bool ends_commit = true;  ///< A large commit comes in several batches.
  int time_digits = 0;      ///< The schema's at that commit, which the changes' times have.
};
EDGELOAM_FIELDS(ChangeBatch, commit, time, changes, ends_commit, time_digits)

/// What a backup wrote.
struct BackupSummary {
  std::int64_t commit = 0;
  std::uint64_t bytes_copied = 0;  ///< Of segments.
  std::uint64_t bytes_kept = 0;    ///< Of the segments that an earlier backup had already.
};
EDGELOAM_FIELDS(BackupSummary, commit, bytes_copied, bytes_kept)

}  // namespace edgeloam
