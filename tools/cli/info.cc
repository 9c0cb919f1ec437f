#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

namespace edgeloam::cli {
namespace {

struct Arguments {
  StoreArguments store;
  bool json = false;
};

void run(Arguments& arguments) {
  const StoreInfo info = arguments.store.open().info();
  const nlohmann::ordered_json fields{{"vertices", info.vertices},
                                      {"edges", info.edges},
                                      {"bytes", info.bytes},
                                      {"pending_edits", info.pending_edits},
                                      {"commit", info.commit},
                                      {"unpublished_commits", info.unpublished_commits},
                                      {"pinned_snapshots", info.pinned_snapshots},
                                      {"reclaimable_bytes", info.reclaimable_bytes},
                                      {"partitions", info.partitions},
                                      {"chunks", info.chunks},
                                      {"chunk_bytes", info.chunk_bytes},
                                      {"format_version", info.format_version}};
  if (arguments.json) return print_json(fields);
  std::string table;
  for (const auto& [name, value] : fields.items())
    table += fmt::format("{:<20} {}\n", name, value.dump());
  std::ranges::replace(table, '_', ' ');
  print(table);
}

}  // namespace

void add_info(CLI::App& program) {
  CLI::App& command =
      add_command(program, "info", "Show a store's counts and size", "graph.db --json");
  const auto arguments = std::make_shared<Arguments>();
  arguments->store.add_to(command);
  command.add_flag("--json", arguments->json, "Print JSON");
  command.callback([arguments] { run(*arguments); });
}

}  // namespace edgeloam::cli
