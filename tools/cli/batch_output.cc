#include "tools/cli/batch_output.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/shown_rows.h"

namespace edgeloam::cli {
namespace {

// JSON has no NaN and no infinity, so those become null.
nlohmann::ordered_json rows_json(Rows rows, const Snapshot& graph) {
  const Column column = rows.column;
  const ShownRows shown(column.kind != ColumnKind::kNumber ? rows : Rows(), graph);
  rows.column.kind = ColumnKind::kNumber;
  nlohmann::ordered_json values = nlohmann::ordered_json::array();
  for (std::int64_t i = 0; i < rows.count() * column.width; ++i) {
    const auto value = nlohmann::ordered_json::parse(rows.text(i / column.width, i % column.width),
                                                     nullptr, false);
    values.push_back(value.is_discarded() ? nullptr : value);
  }
  nlohmann::ordered_json json{
      {"name", column.name},
      {column.of_edges ? "edge_type" : "vertex_type", column_type_name(graph.schema(), column)},
      {"width", column.width},
      {"values", std::move(values)}};
  for (std::int64_t row = 0; column.kind != ColumnKind::kNumber && row < rows.count(); ++row) {
    const std::optional<std::string> text = shown.text(row, 0);
    json["words"].push_back(text ? nlohmann::ordered_json(*text) : nullptr);
  }
  return json;
}

}  // namespace

void write_batch_lines(const Subgraph& batch, const Schema& schema, const BatchFormat& format,
                       Output& output) {
  const auto write_pair = [&](std::string_view prefix, std::int64_t source, std::int64_t target) {
    output.text(prefix)
        .cell(batch.vertex_ids[source], '\n')
        .text("\t")
        .cell(batch.vertex_ids[target], '\n');
  };
  for (std::size_t link = 0; link < batch.link_sources.size(); ++link) {
    write_pair(fmt::format("{}\t{}\t", batch.batch, link < batch.positions.size() ? 0 : -1),
               batch.link_sources[link], batch.link_targets[link]);
    output.text("\n");
  }

  const auto& sources = format.direction == Direction::kIn ? batch.neighbors : batch.expanded;
  const auto& targets = format.direction == Direction::kIn ? batch.expanded : batch.neighbors;
  const std::size_t hops = batch.edges_per_hop.size() / schema.edge_types.size();
  std::size_t edge = 0;
  for (std::size_t group = 0; group < batch.edges_per_hop.size(); ++group) {
    if (batch.edges_per_hop[group] == 0) continue;
    const std::string prefix = fmt::format("{}\t{}\t", batch.batch, group % hops + 1);
    const std::string type =
        format.type_names.empty() ? "" : "\t" + cell_text(format.type_names[group / hops], '\n');
    for (const std::size_t end = edge + batch.edges_per_hop[group]; edge < end; ++edge) {
      write_pair(prefix, sources[edge], targets[edge]);
      output.text(type);
      if (!batch.edge_ids.empty()) output.text("\t").integer(batch.edge_ids[edge]);
      if (format.with_seeds) output.text("\t").integer(batch.seed_of[sources[edge]]);
      output.text("\n");
    }
  }
}

void write_batch_json(const Subgraph& batch, const Snapshot& graph, Output& output) {
  nlohmann::ordered_json document{{"batch", batch.batch}, {"ids", ids_json(batch.vertex_ids)}};
  detail::for_each_field<Subgraph>([&](auto field) {
    const auto& values = batch.*field.kMember;
    if constexpr (std::is_same_v<decltype(values), const std::vector<std::int64_t>&>)
      document[field.name] = values;
  });
  document["columns"] = nlohmann::ordered_json::array();
  for (const Rows& rows : batch.columns) document["columns"].push_back(rows_json(rows, graph));
  output.json(document);
}

}  // namespace edgeloam::cli
