#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct RestoreArguments {
  StoreArguments store;
  std::filesystem::path backup;
  bool json = false;
};

void run(RestoreArguments& arguments) {
  defer_interrupts();
  if (arguments.backup.empty()) {
    Database database = arguments.store.open_to_write();
    const std::int64_t commit = database.restore_to(arguments.store.as_of, show_progress);
    return print_summary(arguments.json, fmt::format("Restored that state as commit {}\n", commit),
                         {{"commit", commit}});
  }
  if (arguments.store.is_server())
    throw CLI::ValidationError("--from", "it replaces a folder, so stop the server and name that");
  restore(arguments.store.folder, arguments.backup, arguments.store.options.resources,
          show_progress);
  if (Database::open(arguments.backup).info().format_version == 1) {
    notice(
        "backups that Edgeloam 0.1 made have no request ids, so a request from before the backup "
        "applies again if it is sent again");
  }
  const StoreInfo info = arguments.store.open().info();
  print_summary(arguments.json,
                fmt::format("Restored commit {}, with {} vertices and {} edges, to {}\n",
                            info.commit, info.vertices, info.edges, arguments.store.folder),
                {{"commit", info.commit}, {"vertices", info.vertices}, {"edges", info.edges}});
}

}  // namespace

void add_restore(CLI::App& program) {
  CLI::App& command = add_command(
      program, "restore", "Go back to a backup or to an earlier state, even while readers run",
      "graph.db --from copy.db");
  auto& arguments = add_action<RestoreArguments>(command, run);
  // A flag, since two folders in the wrong order would overwrite the backup.
  CLI::App& state = *command.add_option_group("What to go back to")->require_option(1);
  add_file_flag(state, "--from", arguments.backup, "The backup, which stays as it is")
      ->type_name("DIR");
  arguments.store.add_as_of_flags(state);
  arguments.store.add_server_flags(command);
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
