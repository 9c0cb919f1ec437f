#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/server_report.h"

namespace edgeloam::cli {
namespace {

struct StatusArguments {
  std::string address;
  ConnectOptions options;
  bool json = false;
};

// Its name is its key.
nlohmann::ordered_json counts_of(const auto& named) {
  nlohmann::ordered_json json = json_of(named);
  json.erase("name");
  return json;
}

nlohmann::ordered_json status_json(const ServerStats& stats) {
  nlohmann::ordered_json json = json_of(stats);
  for (const CallStats& call : stats.calls) json["calls"][call.name] = counts_of(call);
  for (const CacheStats& cache : stats.caches) json["caches"][cache.name] = counts_of(cache);
  json["store"] = json_of(stats.store);
  for (const CallStats& call : stats.store.calls)
    json["store"]["calls"][call.name] = counts_of(call);
  return json;
}

void run(StatusArguments& arguments) {
  const ServerStats stats = Database::connect(arguments.address, arguments.options).server_stats();
  arguments.json ? print_json(status_json(stats)) : print(server_report(stats));
}

}  // namespace

void add_status(CLI::App& program) {
  CLI::App& command = add_command(program, "status",
                                  "Show a server's requests, commits, latencies, caches and memory",
                                  "127.0.0.1:7420");
  auto& arguments = add_action<StatusArguments>(command, run);
  command.add_option("ADDRESS", arguments.address, "HOST:PORT")
      ->required()
      ->check([](const std::string& address) {
        return address.find(',') != std::string::npos ? "give one server at a time" : "";
      });
  add_connect_flags(command, arguments.options);
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
