#include <fmt/core.h>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

void compact_store(StoreArguments& store) {
  Database database = store.open_to_write();
  defer_interrupts();
  const Stopwatch stopwatch;
  const CompactionSummary summary = database.compact(show_progress);
  print_summary(fmt::format("Sealed {} edits into {} partitions in {:.2f} s\n", summary.edits,
                            summary.partitions_written, stopwatch.seconds()));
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
  StoreArguments& store = add_action(command, compact_store);
  store.add_to(command);
  store.add_server_flags(command);
}

}  // namespace edgeloam::cli
