#include <fmt/core.h>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

void promote_store(StoreArguments& store) {
  Database database = store.open_to_write();
  const bool was_follower = !database.info().follows.empty();
  database.promote();
  print_summary(fmt::format("{} {}; it is at commit {}\n", store.folder,
                            was_follower ? "now takes commits" : "was no follower",
                            database.info().commit));
}

}  // namespace

void add_promote(CLI::App& program) {
  CLI::App& command =
      add_command(program, "promote", "Make a follower take commits, once its primary is stopped",
                  "127.0.0.1:7421");
  StoreArguments& store = add_action(command, promote_store);
  store.add_to(command);
  store.add_server_flags(command);
}

}  // namespace edgeloam::cli
