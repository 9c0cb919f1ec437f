#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct CompactArguments {
  StoreArguments store;
  bool json = false;
};

void run(CompactArguments& arguments) {
  StoreArguments& store = arguments.store;
  Database database = store.open_to_write();
  defer_interrupts();
  const Stopwatch stopwatch;
  const CompactionSummary summary = database.compact(show_progress);
  const double seconds = stopwatch.seconds();
  nlohmann::ordered_json fields = json_of(summary);
  fields["seconds"] = seconds;
  print_summary(arguments.json,
                fmt::format("Sealed {} edits into {} partitions in {:.2f} s\n", summary.edits,
                            summary.partitions_written, seconds),
                fields);
  const StoreInfo info = database.info();
  if (info.reclaimable_bytes > 0)
    notice(fmt::format("readers still pin {} bytes; the next writer frees them",
                       info.reclaimable_bytes));
  if (std::ranges::count(info.holds, HoldKind::kSnapshot, &Hold::kind) != std::ssize(info.holds))
    notice(
        "tags or the retention still hold earlier states, with what was removed since; info lists "
        "them");
}

}  // namespace

void add_compact(CLI::App& program) {
  CLI::App& command = add_command(
      program, "compact", "Seal pending edits into their partitions, and erase what was removed",
      "graph.db");
  auto& arguments = add_action<CompactArguments>(command, run);
  arguments.store.add_server_flags(command);
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
