#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct VerifyArguments {
  StoreArguments store;
  bool json = false;
};

void run(VerifyArguments& arguments) {
  StoreArguments& store = arguments.store;
  require_folder(store.folder);
  const std::vector<std::string> damage =
      verify(store.folder, store.options.resources, show_progress);
  if (arguments.json) {
    print_json({{"sound", damage.empty()}, {"damaged", damage}});
  } else {
    for (const std::string& line : damage) print(line + "\n");
  }
  if (damage.empty()) return report(fmt::format("{} is sound", store.folder));
  throw Error(ErrorCode::kCorruption,
              fmt::format("{} failed the check; try `edgeloam repair`", store.folder));
}

}  // namespace

void add_verify(CLI::App& program) {
  CLI::App& command = add_command(program, "verify",
                                  "Check every file, and list those that are damaged", "graph.db");
  add_json_flag(command, add_action<VerifyArguments>(command, run).json);
}

}  // namespace edgeloam::cli
