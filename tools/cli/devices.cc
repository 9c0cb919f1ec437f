#include <edgeloam/edgeloam.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "tools/cli/card_check.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct DevicesArguments {
  bool json = false;
  bool check = false;
  Device device;
  std::vector<std::string> folders;
  OpenOptions options;
};

// `flag` names DeviceInfo::available in JSON, and the words stand for it in text.
void print_devices(const std::vector<DeviceInfo>& devices, bool as_json, const char* flag,
                   const char* if_set, const char* if_not) {
  nlohmann::ordered_json rows;
  std::string table;
  for (const auto& [device, set, detail] : devices) {
    rows.push_back({{"device", to_string(device)}, {flag, set}, {"detail", detail}});
    table += fmt::format("{:<16}{:<13}{}\n", to_string(device), set ? if_set : if_not, detail);
  }
  as_json ? print_json({{"devices", rows}}) : print(table);
}

// The real cards or, with none, the first simulated one of each kind; or those that were named.
std::vector<Device> cards_to_check(const Device& named) {
  std::vector<Device> cards;
  if (named.kind == DeviceKind::kCpu || named.kind == DeviceKind::kGpu)
    throw CLI::ValidationError("--device", "--check is for SmartSSDs");
  cards.reserve(named.units.size());
  for (const int unit : named.units) cards.emplace_back(named.kind, std::vector{unit});
  if (!cards.empty()) return cards;
  for (const auto& [device, available, detail] : list_devices()) {
    if (named.kind == DeviceKind::kAuto ? device.kind < DeviceKind::kSmartSsd
                                        : device.kind != named.kind)
      continue;
    const bool has_real = !cards.empty() && cards[0].kind == DeviceKind::kSmartSsd;
    if (device.kind == DeviceKind::kSmartSsd && !device.units.empty()) {
      cards.push_back(device);
    } else if (!has_real) {
      available ? (void)cards.emplace_back(device.kind, std::vector{0})
                : notice(fmt::format("{} is not available: {}", to_string(device), detail));
    }
  }
  if (cards.empty()) throw Error(ErrorCode::kDeviceUnavailable, "there is no card to check");
  return cards;
}

void check_cards(const DevicesArguments& arguments) {
  std::vector<Device> cards = cards_to_check(arguments.device);
  // Real cards that were not named are found from the folders.
  if (cards[0].kind == DeviceKind::kSmartSsd && arguments.device.units.empty() &&
      !arguments.folders.empty())
    cards.assign(arguments.folders.size(), DeviceKind::kSmartSsd);
  if (!arguments.folders.empty() && arguments.folders.size() != cards.size()) {
    throw CLI::ValidationError("--folders",
                               fmt::format("it needs a folder for each of the {} cards, and has {}",
                                           cards.size(), arguments.folders.size()));
  }
  if (arguments.folders.empty() && cards[0].kind == DeviceKind::kSmartSsd)
    notice("without --folders, no card is tested with its own drive");
  defer_interrupts();
  std::vector<DeviceInfo> results;
  for (Device& card : cards) {
    const CardCheck check(arguments.folders.empty()
                              ? std::filesystem::temp_directory_path().string()
                              : arguments.folders[results.size()],
                          arguments.options);
    check.build_store();
    try {
      if (card.units.empty()) card = check.paired_card();
      results.push_back({.device = card, .available = true, .detail = check.run(card)});
    } catch (const Error& error) {
      results.push_back(
          {.device = card, .available = false, .detail = with_flags(error.message())});
    }
  }
  print_devices(results, arguments.json, "passed", "passed", "FAILED");
  if (const auto failed = std::ranges::count(results, false, &DeviceInfo::available); failed != 0) {
    throw Error(ErrorCode::kDeviceFailure,
                fmt::format("{} of {} cards failed the check", failed, results.size()));
  }
}

void run(DevicesArguments& arguments) {
  if (arguments.check) return check_cards(arguments);
  print_devices(list_devices(), arguments.json, "available", "ready", "unavailable");
}

}  // namespace

void add_devices(CLI::App& program) {
  CLI::App& command = add_command(
      program, "devices", "List each CPU, GPU and SmartSSD, and why one cannot be used", "--check");
  auto& arguments = add_action<DevicesArguments>(command, run);
  add_json_flag(command, arguments.json);
  auto* check = command.add_flag("--check", arguments.check,
                                 "Sample a small graph on each SmartSSD, and compare with the CPU");
  command.option_defaults()->group("With --check");
  add_device_flag(command, arguments.device,
                  "which is every card, or some, as in smartssd:1 or smartssd-rtl");
  add_list_flag(command, "--folders", arguments.folders,
                "A folder on each card's drive, to hold the graph meanwhile");
  add_card_flags(command, arguments.options);
  for (const char* name : {"--device", "--folders", "--xclbin", "--card-timeout"})
    command.get_option(name)->needs(check);
}

}  // namespace edgeloam::cli
