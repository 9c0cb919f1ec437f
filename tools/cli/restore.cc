#include <fmt/core.h>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct RestoreArguments {
  StoreArguments store;
  std::filesystem::path backup;
};

void run(RestoreArguments& arguments) {
  defer_interrupts();
  restore(arguments.store.folder, arguments.backup, arguments.store.options.resources,
          show_progress);
  if (Database::open(arguments.backup).info().format_version == 1) {
    notice(
        "backups that Edgeloam 0.1 made have no request ids, so a request from before the backup "
        "applies again if it is sent again");
  }
  const StoreInfo info = arguments.store.open().info();
  print_summary(fmt::format("Restored commit {}, with {} vertices and {} edges, to {}\n",
                            info.commit, info.vertices, info.edges, arguments.store.folder));
}

}  // namespace

void add_restore(CLI::App& program) {
  CLI::App& command =
      add_command(program, "restore", "Replace a store by a backup, even while readers run",
                  "graph.db --from copy.db");
  auto& arguments = add_action<RestoreArguments>(command, run);
  // A flag, since two folders in the wrong order would overwrite the backup.
  add_file_flag(command, "--from", arguments.backup, "The backup, which stays as it is")
      ->type_name("DIR")
      ->required();
}

}  // namespace edgeloam::cli
