#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct BackupArguments {
  StoreArguments store;
  std::string destination;
  bool incremental = false;
  bool json = false;
};

void run(BackupArguments& arguments) {
  const Database database = arguments.store.open();
  defer_interrupts();
  const BackupSummary summary =
      database.backup(arguments.destination, show_progress,
                      {.as_of = arguments.store.as_of, .incremental = arguments.incremental});
  const StoreInfo copy = Database::open(arguments.destination, arguments.store.options).info();
  nlohmann::ordered_json fields = json_of(summary);
  fields.update({{"vertices", copy.vertices}, {"edges", copy.edges}});
  print_summary(
      arguments.json,
      fmt::format("Copied commit {}, with {} vertices and {} edges, to {}{}\n", copy.commit,
                  copy.vertices, copy.edges, arguments.destination,
                  arguments.incremental ? fmt::format(": it got {} bytes of segments, and kept {}",
                                                      summary.bytes_copied, summary.bytes_kept)
                                        : ""),
      fields);
}

}  // namespace

void add_backup(CLI::App& program) {
  CLI::App& command = add_command(
      program, "backup", "Copy every commit so far, even while a writer runs", "graph.db copy.db");
  auto& arguments = add_action<BackupArguments>(command, run);
  command.add_option("DIR", arguments.destination, "A new or empty folder on this host")
      ->required();
  command.add_flag("--incremental", arguments.incremental,
                   "DIR may hold an earlier backup, which gets only what it lacks");
  arguments.store.add_as_of_flags(command);
  arguments.store.add_server_flags(command);
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
