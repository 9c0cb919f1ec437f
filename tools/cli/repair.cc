#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct RepairArguments {
  std::string folder;
  RepairOptions options;
  bool json = false;
};

void run(RepairArguments& arguments) {
  require_folder(arguments.folder);
  arguments.options.on_progress = show_progress;
  defer_interrupts();
  const RepairReport done = repair(arguments.folder, arguments.options);
  clear_progress();
  const bool is_sound = done.lost.empty() || arguments.options.accept_loss;
  std::string lines;
  for (const std::string& line : done.mended) lines += "mended: " + line + "\n";
  for (const std::string& line : done.lost) lines += "lost: " + line + "\n";
  arguments.json ? print_json({{"sound", is_sound}, {"mended", done.mended}, {"lost", done.lost}})
                 : print(lines);
  if (is_sound) return report(fmt::format("{} is sound", arguments.folder));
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
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
