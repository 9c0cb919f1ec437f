#include <fmt/core.h>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct RepairArguments {
  std::string folder;
  RepairOptions options;
};

void run(RepairArguments& arguments) {
  arguments.options.on_progress = show_progress;
  defer_interrupts();
  const RepairReport done = repair(arguments.folder, arguments.options);
  clear_progress();
  for (const std::string& line : done.mended) print("mended: " + line + "\n");
  for (const std::string& line : done.lost) print("lost: " + line + "\n");
  if (done.lost.empty() || arguments.options.accept_loss)
    return report(fmt::format("{} is sound", arguments.folder));
  throw Error(
      ErrorCode::kCorruption,
      fmt::format("{} is still damaged: --from takes files from a backup, `edgeloam restore` "
                  "goes back to one, and --accept-loss gives up what is listed as lost",
                  arguments.folder));
}

}  // namespace

void add_repair(CLI::App& program) {
  CLI::App& command = add_command(
      program, "repair", "Mend a damaged store, and list what cannot be brought back", "graph.db");
  auto& arguments = add_action<RepairArguments>(command, run);
  command.add_option("DB", arguments.folder, "The store's folder")->required();
  add_file_flag(command, "--from", arguments.options.backup,
                "A backup, from which to copy the damaged files that it also has")
      ->type_name("DIR");
  command.add_flag("--accept-loss", arguments.options.accept_loss,
                   "Give up what cannot be brought back, so that the store is sound again");
  add_resource_flags(command, arguments.options.resources);
}

}  // namespace edgeloam::cli
