#include <fmt/core.h>

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct Arguments {
  StoreArguments store;
  std::string file;
};

bool has_text_ids(const Snapshot& graph) {
  const std::vector<Index> vertices = graph.vertices();
  return !vertices.empty() && std::holds_alternative<std::string>(graph.id_of(vertices.front()));
}

void run(Arguments& arguments) {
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
    if (after.index_count() > before.index_count() && before.vertex_count() > 0 &&
        !has_text_ids(before) && has_text_ids(after)) {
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
  const auto arguments = std::make_shared<Arguments>();
  arguments->store.add_to(command);
  command
      .add_option("FILE", arguments->file,
                  "Lines of + SOURCE TARGET, - SOURCE TARGET, +v ID and -v ID; - is standard input")
      ->required();
  command.callback([arguments] { run(*arguments); });
}

}  // namespace edgeloam::cli
