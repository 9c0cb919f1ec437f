#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/degree_report.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/shown_rows.h"

namespace edgeloam::cli {
namespace {

struct InfoArguments {
  StoreArguments store;
  bool json = false;
};

// Adds it to the fields, and returns it as lines, in which a plain graph has nothing to say.
std::string describe_schema(const Snapshot& graph, nlohmann::ordered_json& fields) {
  const Schema& schema = graph.schema();
  std::string lines;
  const auto add_line = [&](std::string_view kind, const std::string& name,
                            const std::string& text) {
    lines += fmt::format("{:<20} {}{}{}\n", kind, printable(cell_text(name, '\n')),
                         name.empty() ? "" : ": ", printable(text));
  };
  for (const std::string& name : schema.vertex_types) {
    fields["vertex_types"].push_back({{"name", name}, {"vertices", graph.vertex_count(name)}});
    if (!name.empty())
      add_line("vertex type", name, fmt::format("{} vertices", graph.vertex_count(name)));
  }
  for (int i = 0; i < std::ssize(schema.edge_types); ++i) {
    const EdgeType& type = schema.edge_types[i];
    const std::string name = edge_type_name(schema, i);
    const std::string& source = schema.vertex_types[type.source_type];
    const std::string& target = schema.vertex_types[type.target_type];
    fields["edge_types"].push_back({{"name", name},
                                    {"relation", type.relation},
                                    {"source_type", source},
                                    {"target_type", target},
                                    {"edges", graph.edge_count(name)},
                                    {"has_weights", type.has_weights},
                                    {"has_times", type.has_times},
                                    {"has_ids", type.has_ids},
                                    {"undirected", type.undirected},
                                    {"edge_id_count", graph.edge_id_count(name)}});
    const std::string reversed = type.reverse_of < 0 ? "" : edge_type_name(schema, type.reverse_of);
    if (type.reverse_of >= 0) fields["edge_types"].back()["reverse_of"] = reversed;
    if (type == EdgeType{}) continue;
    add_line("edge type", name,
             fmt::format("{} edges{}{}{}{}{}{}", graph.edge_count(name),
                         source.empty() ? "" : fmt::format(" from {} to {}", source, target),
                         type.has_weights ? ", weights" : "", type.has_times ? ", times" : "",
                         type.has_ids ? fmt::format(", {} ids", graph.edge_id_count(name)) : "",
                         type.undirected ? ", undirected" : "",
                         type.reverse_of < 0 ? "" : ", the reverse of " + reversed));
  }
  fields["columns"] = nlohmann::ordered_json::array();
  for (const Column& column : schema.columns) {
    const std::string type = column_type_name(schema, column);
    fields["columns"].push_back(column_json(column, schema));
    add_line(column.of_edges ? "edge column" : "vertex column", column.name,
             fmt::format("{}{}{}{}", values_of(column), type.empty() ? "" : " of ", type,
                         column.stored_as ? ", stored as " + to_string(*column.stored_as) : ""));
  }
  fields["time_digits"] = schema.time_digits;
  fields["time_unit"] = choice_of(schema.time_unit).names[0];
  if (schema.time_unit != TimeUnit::kUnknown)
    add_line("time unit", "", fmt::format("{} since 1970", choice_of(schema.time_unit).names[0]));
  return lines;
}

// Likewise.
std::string describe_folders(const StoreInfo& info, nlohmann::ordered_json& fields) {
  std::string lines;
  fields["folders"] = nlohmann::ordered_json::array();
  for (const FolderInfo& folder : info.folders) {
    fields["folders"].push_back({{"path", folder.path.string()}, {"bytes", folder.bytes}});
    lines += fmt::format("{:<20} {}: {} bytes\n", "folder", folder.path.string(), folder.bytes);
  }
  return lines;
}

// Likewise.
std::string describe_history(const StoreInfo& info, nlohmann::ordered_json& fields) {
  std::string lines;
  fields["follows"] = info.follows;
  if (!info.follows.empty()) lines += fmt::format("{:<20} {}\n", "follows", info.follows);
  fields["follow_error"] = info.follow_error;
  if (!info.follow_error.empty())
    lines += fmt::format("{:<20} {}\n", "not following", info.follow_error);
  fields["retention_seconds"] = info.retention_seconds;
  if (info.retention_seconds != 0)
    lines += fmt::format("{:<20} {}\n", "retention seconds", info.retention_seconds);
  fields["holds"] = nlohmann::ordered_json::array();
  for (const Hold& hold : info.holds) {
    fields["holds"].push_back({{"kind", choice_of(hold.kind).names[0]},
                               {"name", hold.name},
                               {"commit", hold.commit},
                               {"bytes", hold.bytes}});
    const std::string holder = hold.kind == HoldKind::kTag
                                   ? "the tag " + printable(in_quotes(hold.name)) + ", of"
                               : hold.kind == HoldKind::kRetention ? "the retention, from"
                                                                   : "an open snapshot, up to";
    lines +=
        fmt::format("{:<20} {} commit {}: {} bytes\n", "held by", holder, hold.commit, hold.bytes);
  }
  return lines;
}

void run(InfoArguments& arguments) {
  const Database database = arguments.store.open();
  const StoreInfo info = database.info();
  nlohmann::ordered_json fields{{"vertices", info.vertices},
                                {"edges", info.edges},
                                {"bytes", info.bytes},
                                {"pending_edits", info.pending_edits},
                                {"commit", info.commit},
                                {"unpublished_commits", info.unpublished_commits},
                                {"pinned_snapshots", info.pinned_snapshots},
                                {"reclaimable_bytes", info.reclaimable_bytes},
                                {"partitions", info.partitions},
                                {"chunks", info.chunks},
                                {"chunk_bytes", info.chunk_bytes},
                                {"format_version", info.format_version},
                                {"epoch_memory_bytes", info.epoch_memory_bytes}};
  if (info.shards > 1) fields.update({{"shard", info.shard}, {"shards", info.shards}});

  std::string table;
  for (const auto& [name, value] : fields.items())
    table += fmt::format("{:<20} {}\n", name, value.dump());
  std::ranges::replace(table, '_', ' ');
  std::string degrees;
  std::exception_ptr damage;
  if (info.shards == 1) {  // a shard has no snapshot of its own
    const Snapshot graph = database.snapshot();
    fields["key"] = graph.key();
    table += fmt::format("{:<20} {}\n", "key", graph.key());
    table += describe_schema(graph, fields);
    try {
      degrees = describe_degrees(graph, fields);
    } catch (const Error&) {
      damage = std::current_exception();  // Who repairs the store needs the rest.
    }
  }
  table += describe_folders(info, fields);
  table += describe_history(info, fields);
  arguments.json ? print_json(fields) : print(table + degrees);
  if (damage) std::rethrow_exception(damage);
}

}  // namespace

void add_info(CLI::App& program) {
  CLI::App& command =
      add_command(program, "info", "Show a store's counts, size, types, columns and degrees",
                  "graph.db --json");
  auto& arguments = add_action<InfoArguments>(command, run);
  add_json_flag(command, arguments.json);
  arguments.store.add_server_flags(command);
}

}  // namespace edgeloam::cli
