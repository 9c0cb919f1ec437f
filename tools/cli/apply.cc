#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct ApplyArguments {
  StoreArguments store;
  std::string file;
  std::string request_id;
  std::filesystem::path edge_ids;
  bool json = false;
};

void run(ApplyArguments& arguments) {
  // First, so that a slow pipe does not keep other writers out.
  const WriteBatch batch = WriteBatch::from_file(arguments.file);
  Database database = arguments.store.open_to_write();
  const Snapshot before = database.snapshot();
  std::optional<Output> ids;
  if (!arguments.edge_ids.empty()) ids.emplace(arguments.edge_ids);
  std::vector<EdgeId> edge_ids;
  const std::int64_t commit =
      database.commit(batch, {.request_id = arguments.request_id, .edge_ids = &edge_ids});
  const bool only_ids = arguments.edge_ids == "-";
  if (ids && !(only_ids && arguments.json)) {
    for (const EdgeId id : edge_ids) ids->integer(id).text("\n");
    ids->finish();
    if (only_ids) return;
  }
  nlohmann::ordered_json fields{{"commit", commit}, {"edits", batch.size()}};
  if (commit <= before.commit_number()) notice_repeat(arguments.request_id);
  std::string effect;
  try {
    const Snapshot after = database.snapshot();
    const std::int64_t vertices = after.vertex_count() - before.vertex_count();
    const std::int64_t edges = after.edge_count() - before.edge_count();
    fields.update({{"vertex_change", vertices}, {"edge_change", edges}});
    effect = fmt::format(" ({:+} vertices, {:+} edges)", vertices, edges);
  } catch (const Error& error) {
    notice(
        fmt::format("commit {} is made, but its effect cannot be shown: {}", commit, error.what()));
  }
  if (only_ids) fields["edge_ids"] = edge_ids;
  print_summary(
      arguments.json,
      fmt::format("Applied {} edits{}; the store is at commit {}\n", batch.size(), effect, commit),
      fields);
}

}  // namespace

void add_apply(CLI::App& program) {
  CLI::App& command =
      add_command(program, "apply", "Commit a file of edits, all or none", "graph.db edits.txt");
  auto& arguments = add_action<ApplyArguments>(command, run);
  command
      .add_option(
          "FILE", arguments.file,
          "Lines of + SOURCE TARGET [weight=W] [time=T] [COLUMN=VALUES], += to upsert, - SOURCE "
          "TARGET, -e EDGE_ID, -older-than TIME, +v ID [COLUMN=VALUES], -v ID, = COLUMN ID "
          "VALUE..., "
          "require KEY [READ ID] and alter ..., each with type=NAME where needed; - is standard "
          "input")
      ->required();
  add_request_id_flag(command, arguments.request_id);
  add_file_flag(command, "--edge-ids-file", arguments.edge_ids,
                "Write the id of each edge that is added or upserted; - is standard output");
  arguments.store.add_server_flags(command);
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
