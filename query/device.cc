#include <edgeloam/device.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "query/common/device_units.h"
#include "query/gpu/gpu.h"
#include "query/smartssd/card_loader.h"
#include "storage/base/fail.h"
#include "storage/runtime/machine.h"

namespace edgeloam {
namespace {

// In the order of DeviceKind.
constexpr std::array<std::string_view, 6> kNames{"auto",     "cpu",          "gpu",
                                                 "smartssd", "smartssd-sim", "smartssd-rtl"};

DeviceInfo describe_cpu() {
  const MachineShare share = machine_share();
  const std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  return {
      .device = DeviceKind::kCpu,
      .available = true,
      .detail = fmt::format("{} threads, {}, a default budget of {}", share.threads,
                            hwy::TargetName(targets & -targets), format_bytes(share.memory_bytes))};
}

}  // namespace

std::vector<int> query::units_of(const Device& device) {
  constexpr std::size_t kMostUnits = 64;
  if (device.units.size() > kMostUnits) {
    fail(ErrorCode::kInvalidArgument, "a query runs on at most {} GPUs or cards, not {}",
         kMostUnits, device.units.size());
  }
  if (std::ranges::any_of(device.units, [](int unit) { return unit < 0; })) {
    fail(ErrorCode::kInvalidArgument, "{} is not a device: they count from 0", to_string(device));
  }
  return device.units.empty() ? std::vector{0} : device.units;
}

Device parse_device(std::string_view name) {
  const std::size_t colon = std::min(name.find(':'), name.size());
  const auto* known = std::ranges::find(kNames, name.substr(0, colon));
  if (known == kNames.end()) {
    fail(ErrorCode::kInvalidArgument, "{} is not a device: choose from {}", quote(name),
         fmt::join(kNames, ", "));
  }
  Device device(static_cast<DeviceKind>(known - kNames.begin()));
  const char* end = name.data() + name.size();
  for (const char* at = name.data() + colon; at != end;) {
    int unit = -1;
    at = std::from_chars(at + 1, end, unit).ptr;
    if (unit < 0 || (at != end && *at != ',') || device.kind <= DeviceKind::kCpu) {
      fail(ErrorCode::kInvalidArgument,
           "{} is not a device: a GPU or a card may have numbers, as in gpu:0 or smartssd:0,1",
           quote(name));
    }
    device.units.push_back(unit);
  }
  return device;
}

std::string to_string(const Device& device) {
  return fmt::format("{}{}{}", kNames.at(static_cast<std::size_t>(device.kind)),
                     device.units.empty() ? "" : ":", fmt::join(device.units, ","));
}

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices{describe_cpu()};
  for (const auto& more : {query::list_gpus(), query::list_cards()}) {
    devices.insert(devices.end(), more.begin(), more.end());
  }
  return devices;
}

}  // namespace edgeloam
