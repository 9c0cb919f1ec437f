#include <fmt/core.h>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

void verify_store(StoreArguments& store) {
  const std::vector<std::string> damage =
      verify(store.folder, store.options.resources, show_progress);
  if (damage.empty()) return report(fmt::format("{} is sound", store.folder));
  for (const std::string& line : damage) print(line + "\n");
  throw Error(ErrorCode::kCorruption,
              fmt::format("{} failed the check; try `edgeloam repair`", store.folder));
}

}  // namespace

void add_verify(CLI::App& program) {
  CLI::App& command = add_command(program, "verify",
                                  "Check every file, and list those that are damaged", "graph.db");
  add_action(command, verify_store).add_to(command);
}

}  // namespace edgeloam::cli
