#pragma once

#include <cstddef>

#include <span>
#include "query/gpu/cuda/device_array.h"
#include "storage/graph/row_format.h"

namespace edgeloam::query {

enum class RowsLie { kOnDevice, kPartlyOnHost };

/// Copies rows from their addresses, back to back, in the widest words that all are aligned for.
void copy_rows(const DeviceArray<const std::byte*>& addresses, std::uint32_t row_bytes,
               std::byte* into, RowsLie where = RowsLie::kOnDevice);
/// The same for stored rows, as they are delivered. Narrow ones get the bits that the host gives.
void deliver_rows(const DeviceArray<const std::byte*>& addresses, const storage::RowFormat& format,
                  std::byte* into, RowsLie where = RowsLie::kOnDevice);
/// For stored rows that lie back to back in the host's memory.
void upload_rows(const GpuContext& gpu, const storage::RowFormat& format,
                 std::span<const std::byte> stored, std::byte* into);

}  // namespace edgeloam::query
