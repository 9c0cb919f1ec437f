#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

namespace edgeloam::cli {
namespace {

struct Arguments {
  StoreArguments store;
  std::string id;
  Direction direction = Direction::kOut;
};

void run(Arguments& arguments) {
  const Snapshot graph = arguments.store.open().snapshot();
  Output output;
  for (const Index neighbor : graph.neighbors(graph.index_of(arguments.id), arguments.direction)) {
    output.cell(graph.id_of(neighbor), '\n').text("\n");
  }
  output.finish();
}

}  // namespace

void add_neighbors(CLI::App& program) {
  CLI::App& command = add_command(program, "neighbors", "List a vertex's neighbors, one id a line",
                                  "graph.db 42 --direction in");
  const auto arguments = std::make_shared<Arguments>();
  arguments->store.add_to(command);
  command.add_option("ID", arguments->id, "The vertex, as the input named it")->required();
  add_direction_flag(command, arguments->direction);
  command.callback([arguments] { run(*arguments); });
}

}  // namespace edgeloam::cli
