#include <fmt/core.h>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/table_output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct ApplyArguments {
  StoreArguments store;
  std::string file;
};

void run(ApplyArguments& arguments) {
  // First, so that a slow pipe does not keep other writers out.
  const WriteBatch batch = WriteBatch::from_file(arguments.file);
  Database database = arguments.store.open_to_write();
  const Snapshot before = database.snapshot();
  const std::int64_t commit = database.commit(batch);
  try {
    const Snapshot after = database.snapshot();
    print_summary(
        fmt::format("Applied {} edits ({:+} vertices, {:+} edges); the store is at commit {}\n",
                    batch.size(), after.vertex_count() - before.vertex_count(),
                    after.edge_count() - before.edge_count(), commit));
    for (const std::string& type : after.schema().vertex_types) {
      if (before.vertex_count(type) > 0 && !has_text_ids(before, type) && has_text_ids(after, type))
        notice("the store's ids were all integers, and these edits added a text id");
    }
  } catch (const Error& error) {
    notice(
        fmt::format("commit {} is made, but its effect cannot be shown: {}", commit, error.what()));
  }
}

}  // namespace

void add_apply(CLI::App& program) {
  CLI::App& command =
      add_command(program, "apply", "Commit a file of edits, all or none", "graph.db edits.txt");
  auto& arguments = add_action<ApplyArguments>(command, run);
  command
      .add_option("FILE", arguments.file,
                  "Lines of + SOURCE TARGET [weight=W] [time=T], - SOURCE TARGET, +v ID, -v ID and "
                  "= COLUMN ID VALUE..., each with type=NAME where needed; - is standard input")
      ->required();
}

}  // namespace edgeloam::cli
