#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

namespace edgeloam::cli {
namespace {

struct NeighborsArguments {
  StoreArguments store;
  std::string id;
  std::string type;
  Direction direction = Direction::kOut;
  bool json = false;
};

void run(NeighborsArguments& arguments) {
  const Snapshot graph = arguments.store.snapshot();
  const Schema& schema = graph.schema();
  const EdgeType& ends =
      schema
          .edge_types[schema.vertex_types.size() == 1 ? 0 : find_edge_type(schema, arguments.type)];
  const bool out = arguments.direction == Direction::kOut;
  const Index vertex =
      graph.index_of(arguments.id, schema.vertex_types[out ? ends.source_type : ends.target_type]);
  const std::vector<Id> ids =
      graph.ids_of(graph.neighbors(vertex, arguments.direction, arguments.type),
                   schema.vertex_types[out ? ends.target_type : ends.source_type]);
  if (arguments.json) return print_json(ids_json(ids));
  Output output;
  for (const Id& id : ids) output.cell(id, '\n').text("\n");
  output.finish();
}

}  // namespace

void add_neighbors(CLI::App& program) {
  CLI::App& command = add_command(program, "neighbors", "List a vertex's neighbors, one id a line",
                                  "graph.db 42 --direction in");
  auto& arguments = add_action<NeighborsArguments>(command, run);
  arguments.store.add_as_of_flags(command);
  arguments.store.add_server_flags(command);
  command.add_option("ID", arguments.id, "The vertex, as the input named it")->required();
  command.add_option("--type", arguments.type,
                     "The edge type (each, if all vertices are of one type)");
  add_direction_flag(command, arguments.direction);
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
