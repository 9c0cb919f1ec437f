#include <fmt/core.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

namespace edgeloam::cli {
namespace {

void print_devices(bool as_json) {
  nlohmann::ordered_json devices;
  std::string table;
  for (const DeviceInfo& info : list_devices()) {
    const std::string name = to_string(info.device);
    devices.push_back({{"device", name}, {"available", info.available}, {"detail", info.detail}});
    table += fmt::format("{:<14}{:<13}{}\n", name, info.available ? "ready" : "unavailable",
                         info.detail);
  }
  if (as_json) return print_json({{"devices", devices}});
  print(table);
}

}  // namespace

void add_devices(CLI::App& program) {
  CLI::App& command = add_command(
      program, "devices", "List each CPU, GPU and SmartSSD, and why one cannot be used", "--json");
  const auto as_json = std::make_shared<bool>();
  command.add_flag("--json", *as_json, "Print JSON");
  command.callback([as_json] { print_devices(*as_json); });
}

}  // namespace edgeloam::cli
