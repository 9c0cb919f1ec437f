// What a store holds besides its edges' ends: types, and named columns of features.
#pragma once

#include <edgeloam/error.h>

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace edgeloam {

/// These numbers are stored.
enum class ValueType {
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kBfloat16,
  kFloat16,
  kFloat32,
  kFloat64,
};

/// The names are NumPy's and PyTorch's, such as "float32".
EDGELOAM_API ValueType parse_value_type(std::string_view name);
EDGELOAM_API std::string to_string(ValueType type);
EDGELOAM_API std::size_t size_of(ValueType type);

template <class T>
  requires(std::integral<T> || std::same_as<T, float> || std::same_as<T, double>)
constexpr ValueType value_type_of() {
  const ValueType of_one_byte = std::floating_point<T>    ? ValueType::kBfloat16
                                : std::signed_integral<T> ? ValueType::kInt8
                                                          : ValueType::kUint8;
  return static_cast<ValueType>(static_cast<int>(of_one_byte) + std::countr_zero(sizeof(T)));
}

struct EdgeType {
  /// Calls name the type by this, or as "SOURCE:RELATION:TARGET" where several types share it.
  std::string relation{};
  int source_type = 0;  ///< This and target_type are places in Schema::vertex_types.
  int target_type = 0;
  bool has_weights = false;
  bool has_times = false;
  bool has_ids = false;
  /// Each edit then acts on both directions, which share an edge's id. The ends are of one type.
  bool undirected = false;
  /// If not -1, this type shows the edges of that one from their other end, with the same weights,
  /// times and ids. An edit of either is an edit of both.
  int reverse_of = -1;

  bool operator==(const EdgeType&) const = default;
};
EDGELOAM_FIELDS(EdgeType, relation, source_type, target_type, has_weights, has_times, has_ids,
                undirected, reverse_of)

/// What the numbers in a column stand for. These numbers are stored.
enum class ColumnKind {
  kNumber,
  kTime,      ///< Seconds since 1970, times 10 to the power of the column's time_digits.
  kCategory,  ///< A code for each word, from 0. A code never comes to mean another word.
  kText,      ///< A code for each row's text, which means nothing but to Snapshot::words().
};
EDGELOAM_CHOICES(ColumnKind, (kNumber, "number"), (kTime, "time"), (kCategory, "category"),
                 (kText, "text"))

/// What a row with no value is delivered as. These numbers are stored.
enum class Missing {
  kZero,
  kMinusOne,
  kLowest,  ///< Of its integer type. For a time, that is NumPy's NaT.
  kNan,
};
EDGELOAM_CHOICES(Missing, (kZero, "zero"), (kMinusOne, "minus-one"), (kLowest, "lowest"),
                 (kNan, "nan"))

/// What the imported times count since 1970. These numbers are stored.
enum class TimeUnit { kUnknown, kSeconds, kMilliseconds, kMicroseconds, kNanoseconds };
EDGELOAM_CHOICES(TimeUnit, (kUnknown, "unknown"), (kSeconds, "s"), (kMilliseconds, "ms"),
                 (kMicroseconds, "us"), (kNanoseconds, "ns"))

/// A table with a row for each vertex index, or each edge id, of one type. A row that was never
/// set is missing, and so is that of a removed vertex or edge.
struct Column {
  std::string name{};
  ValueType value_type = ValueType::kFloat32;
  std::int64_t width = 1;  ///< Values in a row.
  bool of_edges = false;
  int type = 0;  ///< A place in Schema::vertex_types, or in edge_types if `of_edges`.
  /// These two tell how to show a row, and change no byte. The shape is that of the array's rows,
  /// and multiplies to the width. Empty stands for one number, or a list of `width`.
  std::vector<std::int64_t> shape{};
  bool is_boolean = false;  ///< Only for kUint8.
  /// Only for kFloat32: rows are kept as kFloat16, kBfloat16, or kInt8 with a scale for each row.
  /// Values are rounded when they are written, and widened again when they are read.
  std::optional<ValueType> stored_as{};
  /// Any kind but kNumber has one kInt64 in a row.
  ColumnKind kind = ColumnKind::kNumber;
  int time_digits = 0;
  Missing missing = Missing::kZero;

  bool has_words() const { return kind == ColumnKind::kCategory || kind == ColumnKind::kText; }
  /// As it is delivered.
  std::size_t row_bytes() const { return static_cast<std::size_t>(width) * size_of(value_type); }
  bool operator==(const Column&) const = default;
};
EDGELOAM_FIELDS(Column, name, value_type, width, of_edges, type, shape, is_boolean, stored_as, kind,
                time_digits, missing)

/// A plain graph has one vertex type and one edge type, with empty names. Calls take a type by its
/// name, which may be left empty where only one would fit.
struct Schema {
  std::vector<std::string> vertex_types{""};
  std::vector<EdgeType> edge_types{EdgeType{}};
  std::vector<Column> columns{};
  /// A Time is the number in the user's file times 10 to this power, which is from 0 to 9.
  int time_digits = 0;
  /// What the import was told that the edges' weights and times are called, if anything.
  std::string weight_name{};
  std::string time_name{};
  /// Of the numbers in the user's file. Dates are refused unless it is known.
  TimeUnit time_unit = TimeUnit::kUnknown;
  /// The places in `columns` of those that tell when a vertex came to be, at most one for each
  /// type. A temporal sample admits no neighbor that is later.
  std::vector<int> vertex_times{};

  /// Whether the column only shows its edges' weights or times again.
  bool shows_edge_data(const Column& column) const {
    return column.of_edges &&
           ((column.name == weight_name && edge_types[column.type].has_weights) ||
            (column.name == time_name && edge_types[column.type].has_times));
  }
  bool operator==(const Schema&) const = default;
};
EDGELOAM_FIELDS(Schema, vertex_types, edge_types, columns, time_digits, weight_name, time_name,
                time_unit, vertex_times)

/// Each gives a number in the schema, or throws kNotFound and lists the names that there are.
EDGELOAM_API int find_vertex_type(const Schema& schema, std::string_view name);
EDGELOAM_API int find_edge_type(const Schema& schema, std::string_view name);
EDGELOAM_API int find_column(const Schema& schema, std::string_view name,
                             std::string_view type = {});

/// The shortest name that tells the edge type from the others.
EDGELOAM_API std::string edge_type_name(const Schema& schema, int type);
/// That of the vertex type or the edge type that has the column.
EDGELOAM_API std::string column_type_name(const Schema& schema, const Column& column);

}  // namespace edgeloam
