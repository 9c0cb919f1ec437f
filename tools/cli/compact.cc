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
  if (const std::uint64_t held = database.info().reclaimable_bytes; held > 0) {
    notice(fmt::format("readers still pin {} bytes; the next writer frees them", held));
  }
}

}  // namespace

void add_compact(CLI::App& program) {
  CLI::App& command =
      add_command(program, "compact",
                  "Seal pending edits into their partitions, and free old files", "graph.db");
  add_action(command, compact_store).add_to(command);
}

}  // namespace edgeloam::cli
