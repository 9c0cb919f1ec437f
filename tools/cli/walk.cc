#include <algorithm>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/vertex_flags.h"

namespace edgeloam::cli {
namespace {

struct WalkArguments {
  StoreArguments store;
  VertexFlags starts;
  WalkOptions options;
  std::int64_t walks = 1;
  bool json = false;
};

void write_walk(std::span<const Id> walk, Output& output) {
  for (const Id& id : walk) output.text(&id == walk.data() ? "" : "\t").cell(id, '\n');
  output.text("\n");
}

void run(WalkArguments& arguments) {
  constexpr std::int64_t kStepsAtOnce = 1 << 18;
  arguments.starts.require_one();
  const Snapshot graph = arguments.store.snapshot();
  WalkOptions& options = arguments.options;
  const Schema& schema = graph.schema();
  const std::string& type =
      schema.vertex_types[schema.edge_types[find_edge_type(schema, options.type)].source_type];
  const std::vector<Index> starts = arguments.starts.read(graph, type);
  const std::int64_t count = std::ssize(starts) * arguments.walks;
  Output output;
  for (std::vector<Index> part; options.first_walk < count;
       options.first_walk += std::ssize(part)) {
    part.resize(std::min(count - options.first_walk, kStepsAtOnce / (options.steps + 1) + 1));
    for (std::size_t i = 0; i < part.size(); ++i)
      part[i] = starts[(options.first_walk + i) / arguments.walks];
    const std::vector<Index> steps = graph.walk(part, options);
    std::vector<Index> taken = steps;
    std::erase(taken, kNoStep);
    const std::vector<Id> ids = graph.ids_of(taken, type);
    const Id* next = ids.data();
    for (auto first = steps.begin(); first != steps.end(); first += options.steps + 1) {
      const std::span<const Id> walk(next,
                                     std::find(first, first + options.steps + 1, kNoStep) - first);
      next += walk.size();
      arguments.json ? (void)output.json(ids_json(walk)) : write_walk(walk, output);
    }
  }
  output.finish();
}

}  // namespace

void add_walk(CLI::App& program) {
  CLI::App& command =
      add_command(program, "walk", "Take random walks, one a line; a dead end cuts one short",
                  "graph.db --all --steps 80 --walks 10 --p 1 --q 0.5");
  auto& arguments = add_action<WalkArguments>(command, run);
  arguments.store.add_as_of_flags(command);
  arguments.store.add_server_flags(command);
  command.add_flag("--json", arguments.json, "Print each walk as a line of JSON");
  WalkOptions& options = arguments.options;
  arguments.starts.add_to(command, "seeds");
  add_integer_flag(command, "--steps", options.steps, 0, "Steps in a walk (10)");
  add_integer_flag(command, "--walks", arguments.walks, 1, "Walks from each seed (1)");
  command.add_option("--p", options.p, "node2vec: divides the chance of going back (1)");
  command.add_option("--q", options.q, "node2vec: divides the chance of going further away (1)");
  command.add_option("--type", options.type, "The edge type");
  add_direction_flag(command, options.direction);
  add_random_flags(command, options.random_seed, options.epoch);
  add_device_flag(command, options.device, "cpu or gpu");
  arguments.store.add_gpu_flag(command);
}

}  // namespace edgeloam::cli
