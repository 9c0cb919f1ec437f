#include "storage/compaction/alter.h"

#include <algorithm>

#include "storage/base/fail.h"
#include "storage/graph/schema.h"
#include "storage/graph/schema_words.h"
#include "storage/graph/time_text.h"
#include "storage/graph/time_unit.h"
#include "storage/graph/values.h"

namespace edgeloam::storage {
namespace {

// The fields that a change takes, besides its name.
std::string_view fields_for(const SchemaChange& change) {
  constexpr std::array<std::array<std::string_view, 4>, 4> kByActionAndPart{{
      {"text_ids", "source_type target_type has_weights has_times has_ids undirected reverse_of",
       "type of_edges value_type stored_as shape is_boolean kind time_digits missing"},
      {"new_name", "new_name", "new_name type"},
      {"text_ids", "has_weights has_times time has_ids undirected",
       "type value_type stored_as kind time_digits missing", "time_digits"},
      {"", "", "type"},
  }};
  return kByActionAndPart.at(static_cast<int>(change.action)).at(static_cast<int>(change.part));
}

void refuse_unused_fields(const SchemaChange& change) {
  const std::string taken = fmt::format(" action part name {} ", fields_for(change));
  const SchemaChange defaults;
  detail::for_each_field<SchemaChange>([&](auto field) {
    if (change.*field.kMember == defaults.*field.kMember ||
        taken.find(fmt::format(" {} ", field.name)) != std::string::npos)
      return;
    fail(ErrorCode::kInvalidArgument, "{} {} takes no {}", choice_of(change.action).names[0],
         choice_of(change.part).names[0], field.name);
  });
}

// One change. With no draft, it leaves the segments alone.
class Alterer {
 public:
  Alterer(const SchemaChange& change, CatalogContents& catalog, Draft* draft)
      : change_(change),
        catalog_(catalog),
        manifest_(catalog.manifest),
        draft_(draft),
        schema_(schema_of(manifest_)) {}

  void run() {
    refuse_unused_fields(change_);
    if (change_.part == SchemaPart::kTimeUnit) return convert_time_unit();
    if (change_.action == SchemaAction::kConvert &&
        change_ == SchemaChange{.action = change_.action,
                                .part = change_.part,
                                .name = change_.name,
                                .type = change_.type})
      fail(ErrorCode::kInvalidArgument, "say what {} is to be converted to", quote(change_.name));
    const bool adds = change_.action == SchemaAction::kAdd;
    if (change_.part == SchemaPart::kVertexType) {
      adds ? add_vertex_type() : change_vertex_type(find_vertex_type(schema_, change_.name));
    } else if (change_.part == SchemaPart::kEdgeType) {
      adds ? add_edge_type() : change_edge_type(find_edge_type(schema_, change_.name));
    } else {
      adds ? add_column() : change_column(find_column(schema_, change_.name, change_.type));
    }
  }

 private:
  void convert_time_unit() {
    if (change_.action != SchemaAction::kConvert)
      fail(ErrorCode::kInvalidArgument, "the time unit can only be converted");
    const auto unit = detail::parse_choice<TimeUnit>(change_.name, "the time unit");
    // Nothing says how early the numbers so far are in that unit.
    manifest_.has_early_times |= unit != schema_.time_unit && has_timed_edges();
    manifest_.__set_time_unit(static_cast<std::int32_t>(unit));
    raise_time_digits(change_.time_digits);
  }

  bool has_timed_edges() const {
    return std::ranges::any_of(manifest_.edge_types, [&](const auto& type) {
      return type.has_times && (type.edges != 0 || !shard_of(manifest_).is_whole());
    });
  }

  void raise_time_digits(int digits) {
    if (digits <= manifest_.time_digits) return;
    for (const Column& column : schema_.columns) {
      if (value_shown_by(schema_, column) != EdgeValue::kTime) continue;
      fail(ErrorCode::kInvalidArgument,
           "the column {} shows the edges' times as whole numbers, so they take no decimals: drop "
           "it",
           quote(column.name));
    }
    const std::shared_ptr<const Graph> graph = draft_ != nullptr ? draft_->graph() : nullptr;
    manifest_.time_digits = digits;
    check_schema(schema_of(manifest_));
    if (graph) convert_times(*draft_, *graph);
  }

  // With no edge to rewrite, a Time can become as fine as the vertices' own.
  void admit_vertex_times(const Column& column) {
    if (column.kind != ColumnKind::kTime || column.of_edges ||
        std::ranges::any_of(schema_.edge_types, &EdgeType::has_times))
      return;
    TimeUnit unit = schema_.time_unit;
    if (unit == TimeUnit::kUnknown) unit = TimeUnit::kSeconds;
    manifest_.__set_time_unit(static_cast<std::int32_t>(unit));
    raise_time_digits(column.time_digits - digits_of(unit));
  }

  void add_vertex_type() {
    records::VertexType& type = manifest_.vertex_types.emplace_back();
    type.name = change_.name;
    type.has_text_ids = change_.text_ids;
  }

  void change_vertex_type(int type) {
    if (change_.action == SchemaAction::kRename)
      manifest_.vertex_types[type].name = change_.new_name;
    if (change_.action == SchemaAction::kConvert) manifest_.vertex_types[type].has_text_ids = true;
    if (change_.action != SchemaAction::kDrop) return;
    for (records::EdgeType& edges : manifest_.edge_types) {
      if (edges.source_type == type || edges.target_type == type) {
        fail(ErrorCode::kInvalidArgument, "the edge type {} joins {}: drop it first",
             quote(edges.name), quote(change_.name));
      }
      edges.source_type -= edges.source_type > type ? 1 : 0;
      edges.target_type -= edges.target_type > type ? 1 : 0;
    }
    manifest_.vertex_types.erase(manifest_.vertex_types.begin() + type);
    drop_columns_of(/*of_edges=*/false, type);
  }

  void add_edge_type() {
    if (!change_.reverse_of.empty()) {
      if (change_ != SchemaChange{.part = change_.part,
                                  .name = change_.name,
                                  .reverse_of = change_.reverse_of})
        fail(ErrorCode::kInvalidArgument, "a reverse takes all else from its edge type");
      return add_reverse(manifest_, find_edge_type(schema_, change_.reverse_of), change_.name);
    }
    records::EdgeType& type = manifest_.edge_types.emplace_back();
    type.name = change_.name;
    type.source_type = find_vertex_type(schema_, change_.source_type);
    type.target_type = find_vertex_type(schema_, change_.target_type);
    give_values(type);
  }

  void give_values(records::EdgeType& type) const {
    type.has_weights |= change_.has_weights;
    type.has_times |= change_.has_times;
    type.has_ids |= change_.has_ids;
    type.undirected |= change_.undirected;
  }

  void change_edge_type(int type) {
    if (change_.action == SchemaAction::kRename) manifest_.edge_types[type].name = change_.new_name;
    if (change_.action == SchemaAction::kConvert) convert_edge_type(stored_type(schema_, type));
    if (change_.action != SchemaAction::kDrop) return;
    for (records::EdgeType& other : manifest_.edge_types) {
      if (other.__isset.reverse_of && other.reverse_of == type) {
        fail(ErrorCode::kInvalidArgument, "the edge type {} is the reverse of {}: drop it first",
             quote(other.name), quote(change_.name));
      }
      other.reverse_of -= other.reverse_of > type ? 1 : 0;
    }
    manifest_.edge_types.erase(manifest_.edge_types.begin() + type);
    drop_columns_of(/*of_edges=*/true, type);
    for (auto& [key, partitions] : std::exchange(catalog_.partitions, {})) {
      if (key.edge_type != type)
        catalog_.partitions[{key.edge_type - (key.edge_type > type ? 1 : 0), key.direction}] =
            std::move(partitions);
    }
  }

  void convert_edge_type(int type) {
    const EdgeType& old = schema_.edge_types[type];
    const std::shared_ptr<const Graph> graph = draft_ != nullptr ? draft_->graph() : nullptr;
    records::EdgeType& record = manifest_.edge_types[type];
    give_values(record);
    if (record.has_ids && !old.has_ids && !shard_of(manifest_).is_whole())
      fail(ErrorCode::kUnsupported, "edges get ids in a whole store: deal the shards to one first");
    const bool gains_times = record.has_times && !old.has_times;
    if (!change_.time.empty() && !gains_times) {
      fail(ErrorCode::kInvalidArgument, "a time is only for an edge type that gains times");
    }
    if (gains_times && record.edges != 0 && change_.time.empty()) {
      fail(ErrorCode::kInvalidArgument, "{} has edges already, so give the time that they get",
           describe_edge_type(schema_, type));
    }
    for (const Column& column : schema_.columns) refuse_new_name_of_value(column);
    if (record.undirected && record.source_type != record.target_type)
      check_schema(schema_of(manifest_));
    if (!graph) return;
    if (record.undirected && !old.undirected)
      require_reverses(*graph, type, draft_->runtime.memory());
    if (record.has_ids && !old.has_ids) record.id_count = record.edges;
    if (gains_times || record.has_weights != old.has_weights || record.has_ids != old.has_ids)
      convert_edges(*draft_, *graph, type, first_time());
  }

  Time first_time() const {
    if (change_.time.empty()) return 0;
    const std::optional<DecimalTime> time = parse_time(change_.time);
    if (!time) fail(ErrorCode::kInvalidArgument, "the time {} {}", quote(change_.time), kTimeForms);
    return floor_time(*time, schema_);
  }

  // Such a column would pass for the edges' weights or times, and have other values.
  void refuse_new_name_of_value(const Column& column, bool is_new = false) const {
    if ((!is_new && value_shown_by(schema_, column) != EdgeValue::kNone) || !column.of_edges ||
        manifest_.edge_types[column.type].edges == 0 ||
        value_shown_by(schema_of(manifest_), column) == EdgeValue::kNone)
      return;
    fail(ErrorCode::kInvalidArgument,
         "{} is what the edges' weights or times are called, so the column needs another name",
         quote(column.name));
  }

  void drop_columns_of(bool of_edges, int type) {
    std::erase_if(manifest_.columns, [&](const records::Column& column) {
      return column.of_edges == of_edges && column.type == type;
    });
    for (records::Column& column : manifest_.columns)
      column.type -= column.of_edges == of_edges && column.type > type ? 1 : 0;
  }

  void add_column() {
    Column column = with_kind(
        {.name = change_.name,
         .value_type = change_.is_boolean ? ValueType::kUint8 : ValueType::kFloat32,
         .of_edges = change_.of_edges,
         .type = (change_.of_edges ? find_edge_type : find_vertex_type)(schema_, change_.type)},
        change_.kind);
    column.width = width_of(column.shape = change_.shape);
    column.is_boolean = change_.is_boolean;
    take_settings(column);
    refuse_new_name_of_value(column, /*is_new=*/true);
    manifest_.columns.push_back(column_record(column, manifest_));
    admit_vertex_times(column);
  }

  void take_settings(Column& column) const {
    if (change_.value_type || change_.stored_as) {
      column.value_type = change_.value_type.value_or(ValueType::kFloat32);
      column.stored_as = change_.stored_as;
      const ValueType stored = change_.stored_as.value_or(column.value_type);
      if (column.missing != Missing::kZero && column.kind == ColumnKind::kNumber) {
        column.missing = !is_integer(stored)                      ? Missing::kNan
                         : column.value_type >= ValueType::kUint8 ? Missing::kZero
                         : column.missing == Missing::kNan        ? Missing::kMinusOne
                                                                  : column.missing;
      }
    }
    column.missing = change_.missing.value_or(column.missing);
    if (change_.time_digits != 0)
      column.time_digits = std::max(column.time_digits, change_.time_digits);
    check_column(schema_, column);
  }

  void change_column(int number) {
    Column column = schema_.columns[number];
    if (change_.action == SchemaAction::kDrop) {
      manifest_.columns.erase(manifest_.columns.begin() + number);
    } else if (change_.action == SchemaAction::kRename) {
      if (!column.of_edges && manifest_.vertex_types[column.type].recipe.time == column.name)
        manifest_.vertex_types[column.type].recipe.time = change_.new_name;
      manifest_.columns[number].name = column.name = change_.new_name;
      refuse_new_name_of_value(column, /*is_new=*/true);
    } else {
      convert_column(number);
    }
  }

  void convert_column(int number) {
    const Column& old = schema_.columns[number];
    Column column = old;
    if (change_.kind != ColumnKind::kNumber && change_.kind != old.kind) {
      const bool are_integers =
          old.kind == ColumnKind::kNumber && old.width == 1 && is_integer(old.value_type);
      if (change_.kind == ColumnKind::kTime ? !are_integers : old.kind != ColumnKind::kCategory) {
        fail(ErrorCode::kInvalidArgument,
             "a category can become text, and a column of integers a time, but not {} a {}",
             quote(old.name), choice_of(change_.kind).names[0]);
      }
      column = with_kind(column, change_.kind);
    }
    column.is_boolean &= change_.value_type.value_or(ValueType::kFloat32) == ValueType::kUint8;
    take_settings(column);
    if (column == old) return;
    if (column.has_words())
      return void(manifest_.columns[number].kind = static_cast<int>(column.kind));
    const std::shared_ptr<const Graph> graph = draft_ != nullptr ? draft_->graph() : nullptr;
    const bool is_split = manifest_.columns[number].is_split;
    manifest_.columns[number] = column_record(column, manifest_);
    manifest_.columns[number].is_split = is_split;
    if (graph) convert_rows(*draft_, *graph, number);
    admit_vertex_times(column);
  }

  const SchemaChange& change_;
  CatalogContents& catalog_;
  records::Manifest& manifest_;
  Draft* draft_;
  const Schema schema_;  // as it was
};

void alter_all(const EditRequest& request, CatalogContents& catalog, Draft* draft) {
  std::uint64_t line = 0;
  try {
    for (const EditRequest::Alteration& one : request.alterations) {
      line = one.line;
      Alterer(one.change, catalog, draft).run();
    }
    const auto refuse_unnamed = [](const auto& types, std::string_view part) {
      if (types.size() > 1 &&
          std::ranges::any_of(types, [](auto& one) { return one.name.empty(); })) {
        fail(ErrorCode::kInvalidArgument,
             "each of several {0} types needs a name: first rename the {0} type \"\"", part);
      }
    };
    refuse_unnamed(catalog.manifest.vertex_types, "vertex");
    refuse_unnamed(catalog.manifest.edge_types, "edge");
    check_schema(schema_of(catalog.manifest));
  } catch (const Error& error) {
    request.fail_at(line, error);
  }
}

}  // namespace

void check_alterations(const EditRequest& request, CatalogContents catalog) {
  alter_all(request, catalog, nullptr);
}

std::vector<std::string> alter(const EditRequest& request, Draft& draft) {
  alter_all(request, draft.catalog, &draft);
  std::vector<std::string> notes;
  notes.reserve(request.alterations.size());
  for (const EditRequest::Alteration& one : request.alterations)
    notes.push_back("alter " + describe(one.change));
  return notes;
}

}  // namespace edgeloam::storage
