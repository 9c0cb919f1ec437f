#pragma once

#include <cstddef>

#include "query/gpu/cuda/device_array.h"
#include "storage/graph/row_format.h"

namespace edgeloam::query {

/// Turns the stored rows at those addresses into float32, back to back, with the bits that the host
/// gives. Requires a format that narrows.
void widen_rows(const DeviceArray<const std::byte*>& addresses, const storage::RowFormat& format,
                std::byte* into);

}  // namespace edgeloam::query
