#include "storage/compaction/alter.h"

#include <algorithm>

#include "storage/base/fail.h"
#include "storage/graph/schema.h"
#include "storage/graph/schema_words.h"

namespace edgeloam::storage {
namespace {

// The fields that a change takes, besides its name.
std::string_view fields_for(const SchemaChange& change) {
  constexpr std::array<std::array<std::string_view, 3>, 4> kByActionAndPart{{
      {"text_ids", "source_type target_type has_weights has_times has_ids undirected",
       "type of_edges value_type stored_as shape"},
      {"new_name", "new_name", "new_name type"},
      {"text_ids", "has_weights has_times time has_ids undirected", "type value_type stored_as"},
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
    if (change_.action == SchemaAction::kConvert) convert_edge_type(type);
    if (change_.action != SchemaAction::kDrop) return;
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
    const bool gains_times = record.has_times && !old.has_times;
    if (change_.time && !gains_times) {
      fail(ErrorCode::kInvalidArgument, "a time is only for an edge type that gains times");
    }
    if (gains_times && record.edges != 0 && !change_.time) {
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
      convert_edges(*draft_, *graph, type, change_.time.value_or(0));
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
    const Column column{
        .name = change_.name,
        .value_type = change_.value_type.value_or(ValueType::kFloat32),
        .width = width_of(change_.shape),
        .of_edges = change_.of_edges,
        .type = (change_.of_edges ? find_edge_type : find_vertex_type)(schema_, change_.type),
        .shape = change_.shape,
        .stored_as = change_.stored_as};
    check_column(schema_, column);
    refuse_new_name_of_value(column, /*is_new=*/true);
    manifest_.columns.push_back(column_record(column, manifest_));
  }

  void change_column(int number) {
    Column column = schema_.columns[number];
    if (change_.action == SchemaAction::kDrop) {
      manifest_.columns.erase(manifest_.columns.begin() + number);
    } else if (change_.action == SchemaAction::kRename) {
      manifest_.columns[number].name = column.name = change_.new_name;
      refuse_new_name_of_value(column, /*is_new=*/true);
    } else {
      column.value_type = change_.value_type.value_or(ValueType::kFloat32);
      column.stored_as = change_.stored_as;
      column.is_boolean &= column.value_type == ValueType::kUint8;
      check_column(schema_, column);
      if (column == schema_.columns[number]) return;
      const std::shared_ptr<const Graph> graph = draft_ != nullptr ? draft_->graph() : nullptr;
      manifest_.columns[number] = column_record(column, manifest_);
      if (graph) convert_rows(*draft_, *graph, number);
    }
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
