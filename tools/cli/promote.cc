#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct PromoteArguments {
  StoreArguments store;
  bool json = false;
};

void run(PromoteArguments& arguments) {
  StoreArguments& store = arguments.store;
  Database database = store.open_to_write();
  const bool was_follower = !database.info().follows.empty();
  database.promote();
  const std::int64_t commit = database.info().commit;
  print_summary(arguments.json,
                fmt::format("{} {}; it is at commit {}\n", store.folder,
                            was_follower ? "now takes commits" : "was no follower", commit),
                {{"commit", commit}, {"was_follower", was_follower}});
}

}  // namespace

void add_promote(CLI::App& program) {
  CLI::App& command =
      add_command(program, "promote", "Make a follower take commits, once its primary is stopped",
                  "127.0.0.1:7421");
  auto& arguments = add_action<PromoteArguments>(command, run);
  arguments.store.add_server_flags(command);
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
