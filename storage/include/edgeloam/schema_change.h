#pragma once

#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace edgeloam {

enum class SchemaAction { kAdd, kRename, kConvert, kDrop };
EDGELOAM_CHOICES(SchemaAction, (kAdd, "add"), (kRename, "rename"), (kConvert, "convert"),
                 (kDrop, "drop"))

enum class SchemaPart {
  kVertexType,
  kEdgeType,
  kColumn,
  kTimeUnit,  ///< Converting it declares what the times count. The name is that of a TimeUnit.
};
EDGELOAM_CHOICES(SchemaPart, (kVertexType, "vertex-type"), (kEdgeType, "edge-type"),
                 (kColumn, "column"), (kTimeUnit, "time-unit"))

/// One change of a store's types or columns. A field that the change has no use for is refused.
/// Dropping a type drops its vertices or edges, and its columns.
struct SchemaChange {
  SchemaAction action = SchemaAction::kAdd;
  SchemaPart part = SchemaPart::kColumn;
  std::string name{};
  std::string new_name{};  ///< For a renaming.

  /// A vertex type that is added or converted takes ids that are text from then on.
  bool text_ids = false;

  std::string source_type{};  ///< The vertex type of a new edge type's sources.
  std::string target_type{};  ///< The same of its targets.
  /// Gives an edge type weights. Its edges so far weigh 1.
  bool has_weights = false;
  /// Gives an edge type times. Its edges so far get the one in `time`.
  bool has_times = false;
  std::string time{};  ///< A number or an ISO 8601 date, as in an input file.
  /// Gives an edge type ids. Its edges so far are numbered in the order of their lists.
  bool has_ids = false;
  /// Makes an edge type undirected, after checking that each of its edges has its reverse.
  bool undirected = false;

  std::string type{};     ///< The vertex type or the edge type that has the column.
  bool of_edges = false;  ///< Whether a new column has a row for each edge id.
  /// The values of a column that is added or converted. A new one has float32 by default.
  std::optional<ValueType> value_type{};
  std::optional<ValueType> stored_as{};  ///< As for an imported column.
  std::vector<std::int64_t> shape{};     ///< Of a new column's rows. Empty for one number.
  bool is_boolean = false;               ///< Whether a new column holds true and false.
  /// Of a new column. A category can be converted to text, and integers to a time.
  ColumnKind kind = ColumnKind::kNumber;
  int time_digits = 0;  ///< The decimals of a column of times, or of the store's. They only rise.
  /// What a row with no value is delivered as, in a column of numbers.
  std::optional<Missing> missing{};
  std::string reverse_of{};  ///< The edge type whose reverse a new one is.

  bool operator==(const SchemaChange&) const = default;
};
EDGELOAM_FIELDS(SchemaChange, action, part, name, new_name, text_ids, source_type, target_type,
                has_weights, has_times, time, has_ids, undirected, type, of_edges, value_type,
                stored_as, shape, is_boolean, kind, time_digits, missing, reverse_of)

/// Reads the words that an edit file has after "alter": ACTION PART NAME, and then FIELD or
/// FIELD=VALUE. Throws kInvalidArgument, naming the one that is wrong.
EDGELOAM_API SchemaChange parse_schema_change(std::span<const std::string_view> words);

}  // namespace edgeloam
