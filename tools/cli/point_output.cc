#include "tools/cli/point_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>

#include "tools/cli/shown_rows.h"

namespace edgeloam::cli {
namespace {

std::filesystem::path file_of(const OutputFlags& flags) {
  return flags.output.empty() ? "-" : flags.output;
}

std::vector<TableField> vertex_fields(const Snapshot& graph, const OutputFlags& flags,
                                      std::vector<TableField> fields,
                                      std::span<const TableField> others) {
  fields.push_back(id_field(graph, flags, "id"));
  fields.insert(fields.end(), others.begin(), others.end());
  if (graph.schema().vertex_types.size() > 1)
    fields.push_back({.name = "type", .kind = TableField::Kind::kText});
  return fields;
}

// What any of the query's edge types has, and whether they are several.
std::pair<EdgeType, bool> edge_data_of(const Schema& schema, const QueryOptions& query) {
  std::vector<EdgeType> types;
  types.reserve(query.edge_types.size());
  for (const std::string& name : query.edge_types)
    types.push_back(schema.edge_types[find_edge_type(schema, name)]);
  if (types.empty()) {
    std::ranges::copy_if(schema.edge_types, std::back_inserter(types),
                         [](const EdgeType& type) { return type.reverse_of < 0; });
  }
  return {{.has_weights = std::ranges::any_of(types, &EdgeType::has_weights),
           .has_times = std::ranges::any_of(types, &EdgeType::has_times),
           .has_ids = std::ranges::any_of(types, &EdgeType::has_ids)},
          types.size() > 1};
}

void add_column_fields(std::span<const Rows> columns, std::vector<TableField>& fields) {
  for (const Rows& rows : columns) {
    for (std::int64_t place = 0; place < rows.column.width; ++place) {
      TableField field = field_of(rows.column);
      if (rows.column.width > 1) field.name += fmt::format("_{}", place);
      while (std::ranges::count(fields, field.name, &TableField::name) != 0) field.name += '_';
      fields.push_back(std::move(field));
    }
  }
}

}  // namespace

std::vector<Id> shown_ids(const Snapshot& graph, const VertexList& vertices, bool as_text) {
  std::map<std::int64_t, std::vector<std::size_t>> places;
  for (std::size_t i = 0; i < vertices.types.size(); ++i) places[vertices.types[i]].push_back(i);
  std::vector<Id> ids(vertices.indices.size());
  for (const auto& [type, own] : places) {
    std::vector<Index> indices(own.size());
    std::ranges::transform(own, indices.begin(),
                           [&](std::size_t i) { return vertices.indices[i]; });
    for (std::size_t i = 0; const Id& id : graph.ids_of(indices, graph.schema().vertex_types[type]))
      ids[own[i++]] = as_text ? Id(to_string(id)) : id;
  }
  return ids;
}

TableField id_field(const Snapshot& graph, const OutputFlags& flags, std::string name) {
  const bool is_text = flags.style() == TableStyle::kJson || has_any_text_ids(graph);
  return {.name = std::move(name),
          .kind = is_text ? TableField::Kind::kText : TableField::Kind::kInteger};
}

VertexRows::VertexRows(const Snapshot& graph, const OutputFlags& flags,
                       std::vector<TableField> leading, std::span<const TableField> others)
    : graph_(graph),
      leading_(leading.size()),
      has_text_(id_field(graph, flags, "").kind == TableField::Kind::kText),
      output_(file_of(flags), flags.style(),
              vertex_fields(graph, flags, std::move(leading), others)) {}

void VertexRows::add(const VertexList& vertices,
                     const std::function<std::vector<TableCell>(std::size_t)>& cells_of) {
  const std::vector<std::string>& types = graph_.schema().vertex_types;
  for (std::size_t i = 0; const Id& id : shown_ids(graph_, vertices, has_text_)) {
    std::vector<TableCell> row = cells_of(i);
    row.insert(row.begin() + static_cast<std::ptrdiff_t>(leading_), cell_of(id));
    if (types.size() > 1) row.emplace_back(std::string_view(types[vertices.types[i]]));
    output_.add(row);
    ++i;
  }
}

void write_edges(const Snapshot& graph, const QueryOptions& query, const EdgeList& edges,
                 std::span<const Rows> columns, const OutputFlags& flags) {
  using enum TableField::Kind;
  const Schema& schema = graph.schema();
  const TableStyle style = flags.style();
  const auto described = edge_data_of(schema, query);
  const EdgeType& any = described.first;
  const bool has_types = described.second;
  std::vector fields{id_field(graph, flags, "source"), id_field(graph, flags, "target")};
  if (has_types) fields.push_back({.name = "type", .kind = kText});
  if (any.has_weights) fields.push_back({.name = "weight", .kind = kFloat32});
  if (any.has_times)
    fields.push_back({.name = "time", .kind = kInteger, .decimals = schema.time_digits});
  if (any.has_ids) fields.push_back({.name = "edge_id", .kind = kInteger});
  add_column_fields(columns, fields);

  const auto end_ids = [&](const std::vector<Index>& indices, int EdgeType::* end) {
    VertexList vertices{.indices = indices, .types = edges.types};
    for (std::int64_t& type : vertices.types) type = schema.edge_types[type].*end;
    return shown_ids(graph, vertices, fields[0].kind == kText);
  };
  const std::vector<Id> sources = end_ids(edges.sources, &EdgeType::source_type);
  const std::vector<Id> targets = end_ids(edges.targets, &EdgeType::target_type);
  std::deque<ShownRows> shown;
  for (const Rows& rows : columns) {
    const auto& neighbors = query.direction == Follow::kIn ? edges.sources : edges.targets;
    shown.emplace_back(rows, graph, rows.column.of_edges ? edges.ids : neighbors);
  }

  TableOutput output(file_of(flags), style, fields);
  for (std::int64_t i = 0; i < std::ssize(sources); ++i) {
    const EdgeType& own = schema.edge_types[edges.types[i]];
    const std::string type =
        has_types ? edge_type_name(schema, static_cast<int>(edges.types[i])) : "";
    const std::string time = graph.format_time(edges.times[i]);
    std::vector row{cell_of(sources[i]), cell_of(targets[i])};
    const auto add = [&](bool EdgeType::* data, TableCell cell) {
      if (any.*data) row.push_back(own.*data ? cell : TableCell());
    };
    if (has_types) row.emplace_back(std::string_view(type));
    add(&EdgeType::has_weights, edges.weights[i]);
    add(&EdgeType::has_times,
        style == TableStyle::kParquet ? TableCell(edges.times[i]) : std::string_view(time));
    add(&EdgeType::has_ids, edges.ids[i]);
    for (ShownRows& rows : shown) {
      for (std::int64_t place = 0; place < rows.column().width; ++place)
        row.push_back(rows.cell(i, place, style));
    }
    output.add(row);
  }
  output.finish();
}

}  // namespace edgeloam::cli
