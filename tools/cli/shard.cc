#include <fmt/format.h>

#include <algorithm>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct ShardArguments {
  std::string source;
  std::string folder;
  std::vector<std::string> only;
  ShardOptions options;
  bool json = false;
};

void run(ShardArguments& arguments) {
  require_folder(arguments.source);
  for (const std::string& number : arguments.only)
    arguments.options.only.push_back(parse_integer("--only", number, 0));
  arguments.options.on_progress = show_progress;
  defer_interrupts();
  const Stopwatch stopwatch;
  const ShardSummary summary = write_shards(arguments.source, arguments.folder, arguments.options);
  const double seconds = stopwatch.seconds();
  print_summary(
      arguments.json,
      fmt::format(
          "Wrote {} of {} shards of commit {} to {} in {:.2f} s; the largest has {} bytes\n",
          summary.bytes.size(), arguments.options.shards, summary.commit, arguments.folder, seconds,
          std::ranges::max(summary.bytes)),
      {{"commit", summary.commit}, {"bytes", summary.bytes}, {"seconds", seconds}});
}

}  // namespace

void add_shard(CLI::App& program) {
  CLI::App& command =
      add_command(program, "shard", "Deal a graph among shards, one for each rank of a job",
                  "graph.db shards --shards 4");
  auto& arguments = add_action<ShardArguments>(command, run);
  command.add_option("DB", arguments.source, "A store, or a folder of shards")->required();
  command.add_option("DIR", arguments.folder, "It gets the folders 0, 1 and so on")->required();
  add_integer_flag(command, "--shards", arguments.options.shards, 1, "How many, up to 1,024")
      ->required();
  add_list_flag(command, "--only", arguments.only, "Write only these shards, such as 2,3");
  add_resource_flags(command, arguments.options.resources);
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
