#include <fmt/format.h>

#include <algorithm>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct CreateArguments {
  std::string folder;
  std::vector<std::string> edge_types;
  std::vector<std::string> folders;
  EdgeType values;
  int time_digits = 0;
  TimeUnit time_unit = TimeUnit::kUnknown;
  bool json = false;
};

Schema schema_from(const CreateArguments& arguments) {
  Schema schema{.edge_types = {arguments.values},
                .time_digits = arguments.time_digits,
                .time_unit = arguments.time_unit};
  if (arguments.edge_types.empty()) return schema;
  schema.vertex_types.clear();
  schema.edge_types.clear();
  const auto number_of = [&](const std::string& name) {
    auto& types = schema.vertex_types;
    if (std::ranges::count(types, name) == 0) types.push_back(name);
    return static_cast<int>(std::ranges::find(types, name) - types.begin());
  };
  for (const std::string& text : arguments.edge_types) {
    const auto names = split_edge_type(text);
    if (!names)
      throw CLI::ValidationError("--edge-type",
                                 in_quotes(text) + " is not SOURCE_TYPE:RELATION:TARGET_TYPE");
    EdgeType& type = schema.edge_types.emplace_back(arguments.values);
    type.source_type = number_of((*names)[0]);
    type.relation = (*names)[1];
    type.target_type = number_of((*names)[2]);
  }
  return schema;
}

void run(CreateArguments& arguments) {
  require_folder(arguments.folder);
  Database::create(arguments.folder,
                   {.schema = schema_from(arguments),
                    .folders = {arguments.folders.begin(), arguments.folders.end()}});
  print_summary(arguments.json, fmt::format("Created {}, with no vertices\n", arguments.folder),
                {{"commit", 0}, {"vertices", 0}, {"edges", 0}});
}

}  // namespace

void add_create(CLI::App& program) {
  CLI::App& command =
      add_command(program, "create", "Make an empty store",
                  "bank.db --edge-type account:pays:account --has-times --edge-ids");
  auto& arguments = add_action<CreateArguments>(command, run);
  command.add_option("DB", arguments.folder, "A new or empty folder")->required();
  command
      .add_option("--edge-type", arguments.edge_types,
                  "An edge type, with its vertex types; it may be repeated (one with no name)")
      ->type_name("SOURCE_TYPE:RELATION:TARGET_TYPE")
      ->allow_extra_args(false);
  command.add_flag("--has-weights", arguments.values.has_weights, "Every edge has a weight");
  command.add_flag("--has-times", arguments.values.has_times, "Every edge has a time");
  add_integer_flag(command, "--time-digits", arguments.time_digits, 0,
                   "The decimals of a time, up to 9 (0)");
  add_choice_flag(command, "--time-unit", arguments.time_unit,
                  "What times count since 1970; dates need it (unknown)");
  command.add_flag("--edge-ids", arguments.values.has_ids,
                   "Every edge has an id, which edge columns need");
  command.add_flag("--undirected", arguments.values.undirected,
                   "Every edit acts on both directions");
  add_list_flag(command, "--folders", arguments.folders,
                "Spread edges and columns over these folders, as import does");
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
