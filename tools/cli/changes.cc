#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "storage/graph/time_text.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct ChangesArguments {
  StoreArguments store;
  std::int64_t after = 0;
  bool watch = false;
};

nlohmann::ordered_json row_json(const Change& change) {
  const Rows row{.column = {.value_type = change.value_type,
                            .width = static_cast<std::int64_t>(change.values.size() /
                                                               size_of(change.value_type))},
                 .bytes = change.values};
  auto values = nlohmann::ordered_json::array();
  for (std::int64_t i = 0; i < row.column.width; ++i) {
    const std::string text = row.text(0, i);  // JSON has no number for nan and inf
    values.push_back(nlohmann::json::accept(text) ? nlohmann::ordered_json::parse(text)
                                                  : nlohmann::ordered_json(text));
  }
  return values;
}

nlohmann::ordered_json change_json(const ChangeBatch& batch, const Change& change) {
  nlohmann::ordered_json json{{"commit", batch.commit},
                              {"commit_time", batch.time},
                              {"kind", choice_of(change.kind).names[0]}};
  const auto add_id = [&](const char* name, const Id& id) { json[name] = to_string(id); };
  if (change.kind == ChangeKind::kOther) {
    json["description"] = change.description;
    return json;
  }
  json["type"] = change.type;
  if (change.kind >= ChangeKind::kAddEdge && change.kind <= ChangeKind::kRemoveEdge) {
    add_id("source", change.source);
    add_id("target", change.target);
  } else if (!change.edge_id) {
    add_id("id", change.source);
  }
  if (change.edge_id) json["edge_id"] = *change.edge_id;
  if (change.weight)
    json["weight"] = nlohmann::ordered_json::parse(fmt::format("{}", *change.weight));
  if (change.kind != ChangeKind::kSetRow) return json;
  json["column"] = change.column;
  json["values"] = change.is_null ? nullptr : row_json(change);
  if (change.word) json["word"] = *change.word;
  return json;
}

void run(ChangesArguments& arguments) {
  ChangeFeed feed = arguments.store.open().changes(arguments.after);
  for (std::optional<ChangeBatch> batch;
       (batch = feed.next(arguments.watch ? 60 : 0)) || arguments.watch;) {
    if (!batch) continue;
    std::string lines;
    for (const Change& change : batch->changes) {
      lines += change_json(*batch, change)
                   .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
      if (change.time) {  // A double would round it.
        lines.insert(lines.size() - 1,
                     ",\"time\":" + storage::format_time(*change.time, batch->time_digits));
      }
      lines += '\n';
    }
    print(lines);
  }
}

}  // namespace

void add_changes(CLI::App& program) {
  CLI::App& command =
      add_command(program, "changes", "Print what each commit changed, as lines of JSON",
                  "graph.db --after-commit 120");
  auto& arguments = add_action<ChangesArguments>(command, run);
  add_integer_flag(command, "--after-commit", arguments.after, std::int64_t{0},
                   "The last commit to leave out")
      ->required();
  command.add_flag("--watch", arguments.watch, "Go on with new commits, until Ctrl-C");
  command.add_flag("--json")->description("Print JSON, as it always does");
  arguments.store.add_server_flags(command);
}

}  // namespace edgeloam::cli
