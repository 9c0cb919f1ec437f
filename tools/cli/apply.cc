#include <fmt/core.h>

#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

namespace edgeloam::cli {
namespace {

struct Arguments {
  StoreArguments store;
  std::string file;
};

void run(Arguments& arguments) {
  Database database = arguments.store.open_to_write();
  const WriteBatch batch = WriteBatch::from_file(arguments.file);
  const std::int64_t commit = database.commit(batch);
  print(fmt::format("Applied {} edits; the store is at commit {}\n", batch.size(), commit));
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
