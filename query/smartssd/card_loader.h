#pragma once

#include <edgeloam/device.h>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <vector>

#include "query/smartssd/card.h"

namespace edgeloam::query {

/// Opens a card of kind kSmartSsd or kSmartSsdSim; the latter has its own xclbin by default.
/// XRT takes one driver for the life of a process, so a process can use only one of the kinds.
std::unique_ptr<Card> open_card(DeviceKind kind, int index, std::filesystem::path xclbin,
                                std::size_t chunk_bytes);

std::vector<DeviceInfo> list_cards();

}  // namespace edgeloam::query
