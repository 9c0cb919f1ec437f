#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct AlterArguments {
  StoreArguments store;
  std::vector<std::string> words;
  bool json = false;
};

void run(AlterArguments& arguments) {
  const std::vector<std::string_view> words(arguments.words.begin(), arguments.words.end());
  const WriteBatch batch = WriteBatch().alter(parse_schema_change(words));
  const std::int64_t commit = arguments.store.open_to_write().commit(batch);
  print_summary(arguments.json,
                fmt::format("Changed the schema; the store is at commit {}\n", commit),
                {{"commit", commit}});
}

}  // namespace

void add_alter(CLI::App& program) {
  CLI::App& command =
      add_command(program, "alter", "Add, rename, convert or drop a type or a column",
                  "bank.db add column cents dtype=int64 of-edges\n"
                  "  edgeloam alter graph.db convert edge-type \"\" undirected");
  auto& arguments = add_action<AlterArguments>(command, run);
  command
      .add_option(
          "CHANGE", arguments.words,
          "add, rename, convert or drop; then vertex-type, edge-type, column or time-unit; then "
          "its name; "
          "then any of new-name=NAME, text-ids, source-type=NAME, target-type=NAME, has-weights, "
          "has-times, time=T, has-ids, undirected, type=NAME, of-edges, dtype=TYPE, "
          "stored-as=TYPE, shape=3x4, is-boolean, kind=KIND, time-digits=N, missing=VALUE and "
          "reverse-of=NAME")
      ->required();
  arguments.store.add_server_flags(command);
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
