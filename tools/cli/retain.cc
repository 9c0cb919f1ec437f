#include <fmt/format.h>

#include <cstdlib>
#include <map>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct RetainArguments {
  StoreArguments store;
  std::string duration;
  bool json = false;
};

double seconds_of(const std::string& text) {
  static const std::map<std::string, double> units{
      {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86'400}};
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (text != "0" && (end == text.c_str() || !units.contains(end)))
    throw CLI::ValidationError(
        "DURATION", in_quotes(text) + " is not a duration such as 90s, 30min, 12h or 7d");
  return text == "0" ? 0 : number * units.at(end);
}

void run(RetainArguments& arguments) {
  const double seconds = seconds_of(arguments.duration);
  arguments.store.open_to_write().set_retention(seconds);
  print_summary(arguments.json,
                seconds == 0
                    ? "The store now keeps no earlier states but its tags\n"
                    : fmt::format("The store now keeps each state for {}\n", arguments.duration),
                {{"retention_seconds", seconds}});
}

}  // namespace

void add_retain(CLI::App& program) {
  CLI::App& command =
      add_command(program, "retain", "Keep every state of the graph for a while", "graph.db 7d");
  auto& arguments = add_action<RetainArguments>(command, run);
  command.add_option("DURATION", arguments.duration, "Such as 90s, 30min, 12h or 7d; 0 keeps none")
      ->required();
  arguments.store.add_server_flags(command);
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
