#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/table_output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct TagArguments {
  StoreArguments store;
  std::optional<std::string> name;
  bool drop = false;
  bool json = false;
};

void run(TagArguments& arguments) {
  if (!arguments.name) {
    TableOutput tags("-", arguments.json ? TableStyle::kJson : TableStyle::kTsv,
                     {{.name = "name", .kind = TableField::Kind::kText},
                      {.name = "commit", .kind = TableField::Kind::kInteger}});
    for (const Hold& hold : arguments.store.open().info().holds) {
      if (hold.kind == HoldKind::kTag)
        tags.add(std::array<TableCell, 2>{std::string_view(hold.name), hold.commit});
    }
    return tags.finish();
  }
  Database database = arguments.store.open_to_write();
  const std::string name = in_quotes(*arguments.name);
  if (arguments.drop) {
    database.drop_tag(*arguments.name);
    return print_summary(arguments.json, fmt::format("Dropped the tag {}\n", name),
                         {{"name", *arguments.name}});
  }
  const Snapshot graph = database.snapshot_at(arguments.store.as_of);
  database.tag(*arguments.name, graph);
  print_summary(arguments.json,
                fmt::format("Tagged commit {} as {}\n", graph.commit_number(), name),
                {{"name", *arguments.name}, {"commit", graph.commit_number()}});
}

}  // namespace

void add_tag(CLI::App& program) {
  CLI::App& command = add_command(
      program, "tag", "Keep the graph as it is under a name, or list the tags", "graph.db run-42");
  auto& arguments = add_action<TagArguments>(command, run);
  auto* name = command.add_option_function<std::string>(
      "NAME", [&arguments](const std::string& text) { arguments.name = text; },
      "With none, each tag is listed with its commit");
  command.add_flag("--drop", arguments.drop, "Drop the tag, and free what only it holds")
      ->needs(name);
  arguments.store.add_as_of_flags(command);
  arguments.store.add_server_flags(command);
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
