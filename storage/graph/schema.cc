#include "storage/graph/schema.h"

#include <edgeloam/import_options.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/format/piece_layout.h"
#include "storage/format/records_types.h"
#include "storage/graph/row_format.h"
#include "storage/graph/schema_index.h"
#include "storage/graph/time_unit.h"
#include "storage/graph/values.h"

namespace edgeloam {
namespace {

std::string full_name(const Schema& schema, const EdgeType& type) {
  return fmt::format("{}:{}:{}", schema.vertex_types.at(type.source_type), type.relation,
                     schema.vertex_types.at(type.target_type));
}

bool is_named(const Schema& schema, const EdgeType& type, std::string_view name) {
  return name == type.relation ||
         (name.find(':') != std::string_view::npos &&
          name.find(type.relation) != std::string_view::npos && name == full_name(schema, type));
}

// The one of `count` things that fits.
template <class Fits, class NameOf>
int only_fit(std::string_view kind, std::string_view wanted, std::size_t count, Fits fits,
             NameOf name_of) {
  std::vector<int> found;
  for (std::size_t i = 0; i < count; ++i) {
    if (fits(i)) found.push_back(static_cast<int>(i));
  }
  if (found.size() == 1) return found[0];

  constexpr std::size_t kMostListed = 12;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < count && names.size() <= kMostListed; ++i) {
    if ((found.empty() || fits(i)) && !name_of(i).empty()) names.push_back(quote(name_of(i)));
  }
  if (names.size() > kMostListed) names.back() = "...";
  if (!found.empty()) {
    fail(ErrorCode::kInvalidArgument, "more than one {} fits, so give a type: {}", kind,
         fmt::join(names, ", "));
  }
  fail(ErrorCode::kNotFound, "the graph has no {} {}; it has {}", kind, quote(wanted),
       names.empty() ? "none with a name" : fmt::to_string(fmt::join(names, ", ")));
}

void check_reverse(const Schema& schema, const EdgeType& type) {
  const auto number = static_cast<std::size_t>(type.reverse_of);
  const EdgeType* forward =
      number < schema.edge_types.size() ? &schema.edge_types[number] : nullptr;
  if (forward != nullptr && forward->reverse_of == -1 && !forward->undirected && !type.undirected &&
      forward->source_type == type.target_type && forward->target_type == type.source_type)
    return;
  fail(ErrorCode::kInvalidArgument,
       "the edge type {} is a reverse, which needs a directed type with its ends swapped",
       quote(type.relation));
}

void check_name(std::string_view kind, const std::string& name, bool may_be_empty) {
  if (name.empty() && may_be_empty) return;
  if (const std::string_view fault = storage::id_fault(name); !fault.empty()) {
    fail(ErrorCode::kInvalidArgument, "the name {} of {} {}", quote(name), kind, fault);
  }
}

bool can_date_vertices(const Column& column) {
  return !column.of_edges && column.width == 1 && column.value_type == ValueType::kInt64 &&
         !column.has_words();
}

}  // namespace

int find_vertex_type(const Schema& schema, std::string_view name) {
  const auto& types = schema.vertex_types;
  return only_fit(
      "vertex type", name, types.size(),
      [&](std::size_t i) { return name.empty() || types[i] == name; },
      [&](std::size_t i) { return types[i]; });
}

int find_edge_type(const Schema& schema, std::string_view name) {
  return only_fit(
      "edge type", name, schema.edge_types.size(),
      [&](std::size_t i) { return name.empty() || is_named(schema, schema.edge_types[i], name); },
      [&](std::size_t i) { return edge_type_name(schema, static_cast<int>(i)); });
}

int find_column(const Schema& schema, std::string_view name, std::string_view type) {
  const auto fits = [&](std::size_t i) {
    const Column& column = schema.columns[i];
    return column.name == name &&
           (type.empty() ||
            (column.of_edges ? is_named(schema, schema.edge_types[column.type], type)
                             : schema.vertex_types[column.type] == type));
  };
  const auto described = [](std::string_view column, std::string_view owner) {
    return fmt::format("{}{}{}", column, owner.empty() ? "" : " of ", owner);
  };
  return only_fit("column", described(name, type), schema.columns.size(), fits, [&](std::size_t i) {
    const Column& column = schema.columns[i];
    return described(column.name, column_type_name(schema, column));
  });
}

std::string column_type_name(const Schema& schema, const Column& column) {
  return column.of_edges ? edge_type_name(schema, column.type) : schema.vertex_types[column.type];
}

std::string edge_type_name(const Schema& schema, int type) {
  const EdgeType& own = schema.edge_types.at(type);
  return std::ranges::count(schema.edge_types, own.relation, &EdgeType::relation) == 1
             ? own.relation
             : full_name(schema, own);
}

namespace storage {

int SchemaIndex::vertex_type(std::string_view name) const {
  const int number = find({Kind::kVertexType, name, {}});
  return number >= 0 ? number : find_vertex_type(schema_, name);
}

int SchemaIndex::edge_type(std::string_view name) const {
  const int number = find({Kind::kEdgeType, name, {}});
  return number >= 0 ? number : find_edge_type(schema_, name);
}

int SchemaIndex::column(std::string_view name, std::string_view type) const {
  const int number = find({Kind::kColumn, name, type});
  return number >= 0 ? number : find_column(schema_, name, type);
}

int SchemaIndex::find(const Key& key) const {
  if (scans_left_ > 0 && scans_left_.fetch_sub(1) > 0) return -1;
  std::call_once(built_, &SchemaIndex::build, this);
  const auto found = numbers_.find(key);
  return found != numbers_.end() ? found->second : -1;
}

void SchemaIndex::build() const {
  const auto add = [&](const Key& key, int number) {
    int& held = numbers_.emplace(key, number).first->second;
    if (held != number) held = -1;
  };
  for (int i = 0; i < std::ssize(schema_.vertex_types); ++i)
    add({Kind::kVertexType, schema_.vertex_types[i], {}}, i);
  full_names_.resize(schema_.edge_types.size());
  for (int i = 0; i < std::ssize(schema_.edge_types); ++i) {
    const EdgeType& type = schema_.edge_types[i];
    if (full_names_[i].empty()) full_names_[i] = full_name(schema_, type);  // or a build threw
    add({Kind::kEdgeType, type.relation, {}}, i);
    add({Kind::kEdgeType, full_names_[i], {}}, i);
  }
  for (int i = 0; i < std::ssize(schema_.columns); ++i) {
    const Column& column = schema_.columns[i];
    const auto add_under = [&](std::string_view type) {
      add({Kind::kColumn, column.name, type}, i);
    };
    add_under({});
    add_under(column.of_edges ? full_names_[column.type] : schema_.vertex_types[column.type]);
    if (column.of_edges) add_under(schema_.edge_types[column.type].relation);
  }
}

std::int64_t width_of(std::span<const std::int64_t> shape) {
  constexpr auto kTooWide = static_cast<std::int64_t>(kMaxRowBytes) + 1;
  std::int64_t width = 1;
  for (const std::int64_t size : shape)
    width = std::min(width * std::clamp<std::int64_t>(size, 0, kTooWide), kTooWide);
  return width;
}

void require_edge_ids(const Schema& schema, const Column& column) {
  if (column.of_edges && !schema.edge_types[column.type].has_ids) {
    fail(ErrorCode::kInvalidArgument,
         "an edge column is indexed by edge id, and {} has none: import it with {}, or convert its "
         "edge type to have ids",
         describe_edge_type(schema, column.type), option(&ImportOptions::edge_ids, true));
  }
}

void check_column(const Schema& schema, const Column& column) {
  check_name("a column", column.name, /*may_be_empty=*/false);
  const std::size_t types = column.of_edges ? schema.edge_types.size() : schema.vertex_types.size();
  if (static_cast<std::size_t>(column.type) >= types) {
    fail(ErrorCode::kInvalidArgument, "the column {} is of type {}, and there are {}",
         quote(column.name), column.type, types);
  }
  if (column.width < 1 ||
      static_cast<std::size_t>(column.width) > kMaxRowBytes / size_of(column.value_type)) {
    fail(ErrorCode::kInvalidArgument, "a row takes from one value to {}, and {} has {} values",
         format_bytes(kMaxRowBytes), quote(column.name), column.width);
  }
  const double shaped = std::accumulate(
      column.shape.begin(), column.shape.end(), 1.0, [](double product, std::int64_t size) {
        return product * static_cast<double>(std::max<std::int64_t>(size, 0));
      });
  if (!column.shape.empty() && shaped != static_cast<double>(column.width)) {
    fail(ErrorCode::kInvalidArgument, "the column {} has rows of {} values, and the shape ({})",
         quote(column.name), column.width, fmt::join(column.shape, ", "));
  }
  if (column.is_boolean && column.value_type != ValueType::kUint8)
    fail(ErrorCode::kInvalidArgument, "the column {} is boolean, and so of uint8",
         quote(column.name));
  if (const std::optional<ValueType> narrow = column.stored_as) {
    if (narrow != ValueType::kFloat16 && narrow != ValueType::kBfloat16 &&
        narrow != ValueType::kInt8) {
      fail(ErrorCode::kInvalidArgument,
           "the column {} can be stored as float16, bfloat16 or int8, but not as {}",
           quote(column.name), to_string(*narrow));
    }
    if (column.value_type != ValueType::kFloat32) {
      fail(ErrorCode::kInvalidArgument,
           "the column {} is stored as {}, and so is delivered as float32, not as {}",
           quote(column.name), to_string(*narrow), to_string(column.value_type));
    }
  }
  if (column != with_kind(column, column.kind) || column.time_digits < 0 ||
      column.time_digits > 9 || column.time_digits % 3 != 0) {
    fail(ErrorCode::kInvalidArgument,
         "the column {} is of the kind {}, which does not go with its other settings",
         quote(column.name), choice_of(column.kind).names[0]);
  }
  const bool is_signed = column.value_type < ValueType::kUint8;
  if (column.missing == Missing::kNan ? is_integer(RowFormat(column).stored_type())
                                      : column.missing != Missing::kZero && !is_signed) {
    fail(ErrorCode::kInvalidArgument, "the column {} cannot hold {} for a missing value",
         quote(column.name), choice_of(column.missing).names[0]);
  }
  if (column.of_edges && stored_type(schema, column.type) != column.type) {
    fail(ErrorCode::kInvalidArgument, "{} is a reverse, so the column {} belongs to {}",
         describe_edge_type(schema, column.type), quote(column.name),
         describe_edge_type(schema, stored_type(schema, column.type)));
  }
  require_edge_ids(schema, column);
}

void check_schema(const Schema& schema) {
  for (const std::size_t count : {schema.vertex_types.size(), schema.edge_types.size()}) {
    if (count < 1 || count > kMaxTypes) {
      fail(ErrorCode::kInvalidArgument, "a graph has 1 to {} types of each kind, not {}", kMaxTypes,
           count);
    }
  }
  if (const int most = 9 - digits_of(schema.time_unit);
      schema.time_digits < 0 || schema.time_digits > most) {
    fail(ErrorCode::kInvalidArgument, "times have 0 to {} decimals, not {}", most,
         schema.time_digits);
  }
  std::set<std::tuple<std::string_view, std::string, std::string>> seen;
  const auto require_new = [&](std::string_view kind, const std::string& name,
                               const std::string& owner) {
    if (!seen.emplace(kind, name, owner).second)
      fail(ErrorCode::kInvalidArgument, "there is already {} named {}", kind, quote(name));
  };
  for (const std::string& name : schema.vertex_types) {
    check_name("a vertex type", name, schema.vertex_types.size() == 1);
    require_new("a vertex type", name, "");
  }
  for (const EdgeType& type : schema.edge_types) {
    check_name("an edge type", type.relation, schema.edge_types.size() == 1);
    if (std::max<std::size_t>(type.source_type, type.target_type) >= schema.vertex_types.size()) {
      fail(ErrorCode::kInvalidArgument, "an end of the edge type {} is no vertex type",
           quote(type.relation));
    }
    if (type.undirected && type.source_type != type.target_type) {
      fail(ErrorCode::kInvalidArgument,
           "the edge type {} joins two types of vertex, so it cannot be undirected",
           quote(type.relation));
    }
    if (type.reverse_of != -1) check_reverse(schema, type);
    require_new("an edge type", full_name(schema, type), "");
  }
  for (const Column& column : schema.columns) {
    check_column(schema, column);
    require_new("a column", column.name, column_type_name(schema, column));
  }
}

Schema schema_of(const records::Manifest& manifest) {
  Schema schema{.vertex_types = {},
                .edge_types = {},
                .time_digits = manifest.time_digits,
                .weight_name = manifest.weight_name,
                .time_name = manifest.time_name,
                .time_unit = static_cast<TimeUnit>(manifest.time_unit)};
  for (const records::VertexType& type : manifest.vertex_types)
    schema.vertex_types.push_back(type.name);
  for (const records::EdgeType& type : manifest.edge_types) {
    const int forward = type.__isset.reverse_of ? type.reverse_of : -1;
    const records::EdgeType& stored = forward < 0 ? type : manifest.edge_types.at(forward);
    schema.edge_types.push_back({.relation = type.name,
                                 .source_type = type.source_type,
                                 .target_type = type.target_type,
                                 .has_weights = stored.has_weights,
                                 .has_times = stored.has_times,
                                 .has_ids = stored.has_ids,
                                 .undirected = type.undirected,
                                 .reverse_of = forward});
  }
  for (const records::Column& record : manifest.columns) {
    const Column& column = schema.columns.emplace_back(column_of(record));
    if (can_date_vertices(column) && column.name == manifest.vertex_types[column.type].recipe.time)
      schema.vertex_times.push_back(static_cast<int>(schema.columns.size() - 1));
  }
  return schema;
}

Column column_of(const records::Column& record) {
  return {.name = record.name,
          .value_type = static_cast<ValueType>(record.value_type),
          .width = record.width,
          .of_edges = record.of_edges,
          .type = record.type,
          .shape = record.shape,
          .is_boolean = record.is_boolean,
          .stored_as = record.__isset.stored_as
                           ? std::optional(static_cast<ValueType>(record.stored_as))
                           : std::nullopt,
          .kind = static_cast<ColumnKind>(record.kind),
          .time_digits = record.time_digits,
          .missing = static_cast<Missing>(record.missing)};
}

Column with_kind(Column column, ColumnKind kind) {
  column.kind = kind;
  if (kind != ColumnKind::kTime) column.time_digits = 0;
  if (kind == ColumnKind::kNumber) return column;
  column.value_type = ValueType::kInt64;
  column.width = 1;
  column.shape.clear();
  column.is_boolean = false;
  column.stored_as.reset();
  column.missing = kind == ColumnKind::kTime ? Missing::kLowest : Missing::kMinusOne;
  return column;
}

void add_reverse(records::Manifest& manifest, int forward, const std::string& name) {
  records::EdgeType record;
  record.name = name;
  record.source_type = manifest.edge_types[forward].target_type;
  record.target_type = manifest.edge_types[forward].source_type;
  record.__set_reverse_of(forward);
  manifest.edge_types.push_back(record);
}

EdgeColumns columns_of(const records::EdgeType& type) {
  return {.weights = type.has_weights,
          .times = type.has_times,
          .id_bytes = type.has_ids ? EdgeColumns::id_bytes_for(type.id_count) : 0};
}

void set_schema(records::Manifest& manifest, Schema schema) {
  for (Column& column : schema.columns) column = with_kind(column, column.kind);
  check_schema(schema);
  manifest.__set_time_unit(static_cast<std::int32_t>(schema.time_unit));
  manifest.time_digits = schema.time_digits;
  manifest.weight_name = schema.weight_name;
  manifest.time_name = schema.time_name;
  for (const std::string& name : schema.vertex_types)
    manifest.vertex_types.emplace_back().name = name;
  for (const EdgeType& type : schema.edge_types) {
    records::EdgeType& record = manifest.edge_types.emplace_back();
    record.name = type.relation;
    record.source_type = type.source_type;
    record.target_type = type.target_type;
    record.has_weights = type.has_weights;
    record.has_times = type.has_times;
    record.has_ids = type.has_ids;
    record.undirected = type.undirected;
    if (type.reverse_of >= 0) record.__set_reverse_of(type.reverse_of);
  }
  for (const Column& column : schema.columns)
    manifest.columns.push_back(column_record(column, manifest));
  for (const int number : schema.vertex_times) {
    const bool is_column = number >= 0 && number < std::ssize(schema.columns);
    if (!is_column || !can_date_vertices(schema.columns[number]) ||
        !manifest.vertex_types[schema.columns[number].type].recipe.time.empty()) {
      fail(ErrorCode::kInvalidArgument,
           "a vertex type takes its times from one column of dates or of int64, and not from {}",
           is_column ? quote(schema.columns[number].name) : std::to_string(number));
    }
    manifest.vertex_types[schema.columns[number].type].recipe.time = schema.columns[number].name;
  }
}

Shard shard_of(const records::Manifest& manifest) {
  return {.index = static_cast<std::uint32_t>(manifest.shard),
          .count = static_cast<std::uint32_t>(std::max(manifest.shards, 1))};
}

Shard shard_of(const records::Manifest& manifest, const records::Column& column) {
  return column.is_split ? shard_of(manifest) : Shard();
}

void set_shard(records::Manifest& manifest, Shard shard) {
  manifest.shard = static_cast<std::int32_t>(shard.index);
  manifest.shards = shard.is_whole() ? 0 : static_cast<std::int32_t>(shard.count);
}

bool is_whole_on_shards(const Column& column) {
  return column.has_words() || (!column.of_edges && column.width == 1 && !column.is_boolean &&
                                is_integer(column.value_type));
}

records::Column column_record(const Column& column, const records::Manifest& manifest) {
  records::Column record;
  record.name = column.name;
  record.value_type = static_cast<std::int32_t>(column.value_type);
  record.width = column.width;
  record.of_edges = column.of_edges;
  record.type = column.type;
  record.shape = column.shape;
  record.is_boolean = column.is_boolean;
  record.kind = static_cast<std::int32_t>(column.kind);
  record.missing = static_cast<std::int32_t>(column.missing);
  record.time_digits = column.time_digits;
  if (column.stored_as) record.__set_stored_as(static_cast<std::int32_t>(*column.stored_as));
  record.is_split = !shard_of(manifest).is_whole() && !is_whole_on_shards(column);
  record.segment_rows = usual_piece_rows(manifest, RowFormat(column).stored_bytes());
  return record;
}

EdgeValue value_shown_by(const Schema& schema, const Column& column) {
  if (!column.of_edges || column.width != 1 || column.kind != ColumnKind::kNumber)
    return EdgeValue::kNone;
  const EdgeType& type = schema.edge_types[column.type];
  if (type.has_weights && column.name == schema.weight_name) return EdgeValue::kWeight;
  const bool is_time = type.has_times && column.name == schema.time_name && schema.time_digits == 0;
  return is_time ? EdgeValue::kTime : EdgeValue::kNone;
}

std::string describe_edge_type(const Schema& schema, int type) {
  if (schema.edge_types.size() == 1) return "the graph";
  return "the edge type " + quote(edge_type_name(schema, type));
}

}  // namespace storage
}  // namespace edgeloam
