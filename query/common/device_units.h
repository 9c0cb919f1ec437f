#pragma once

#include <edgeloam/device.h>

#include <vector>

namespace edgeloam::query {

/// The GPUs or cards that it names, and at least one. Throws kInvalidArgument.
std::vector<int> units_of(const Device& device);

}  // namespace edgeloam::query
