#pragma once

#include <edgeloam/schema.h>

#include <cstddef>
#include <span>
#include <string>

#include "storage/base/shard.h"
#include "storage/format/edge_data.h"

namespace edgeloam::storage {

namespace records {
class Manifest;
class EdgeType;
class Column;
}  // namespace records

/// Each type has files of its own, and offsets for all the vertices at its ends.
inline constexpr std::size_t kMaxTypes = 4096;
inline constexpr std::size_t kMaxRowBytes = std::size_t{64} << 20;

/// Each throws kInvalidArgument, naming what is wrong.
void check_schema(const Schema& schema);
void check_column(const Schema& schema, const Column& column);
void require_edge_ids(const Schema& schema, const Column& column);
/// The values in a row of that shape. It does not overflow, and check_column() refuses too many.
std::int64_t width_of(std::span<const std::int64_t> shape);

Schema schema_of(const records::Manifest& manifest);
Column column_of(const records::Column& record);
EdgeColumns columns_of(const records::EdgeType& type);
Shard shard_of(const records::Manifest& manifest);
/// The rows that the column has here.
Shard shard_of(const records::Manifest& manifest, const records::Column& column);
void set_shard(records::Manifest& manifest, Shard shard);
/// Every shard keeps the columns that may serve as vertex times, since a list's owner needs them
/// for all neighbors, and those with words, since it must know which words are in use.
bool is_whole_on_shards(const Column& column);
/// Requires a manifest with no types yet.
void set_schema(records::Manifest& manifest, Schema schema);
/// With no rows.
records::Column column_record(const Column& column, const records::Manifest& manifest);

/// A column of that kind, with the values and the missing value that it must have.
Column with_kind(Column column, ColumnKind kind);
/// The type that holds the edges of this one.
inline int stored_type(const Schema& schema, int edge_type) {
  const int forward = schema.edge_types[edge_type].reverse_of;
  return forward < 0 ? edge_type : forward;
}
/// Adds the type that is the reverse of that one.
void add_reverse(records::Manifest& manifest, int forward, const std::string& name);

enum class EdgeValue { kNone, kWeight, kTime };
/// A column with the name of the weights or the times shows those by edge id. It has no values of
/// its own: whatever sets the one sets the other.
EdgeValue value_shown_by(const Schema& schema, const Column& column);

/// For messages: "the graph", or else the type by name.
std::string describe_edge_type(const Schema& schema, int type);

}  // namespace edgeloam::storage
