// Reading chosen rows from disk, with those that lie close in one request.
#pragma once

#include <functional>
#include <span>

#include "storage/graph/table.h"
#include "storage/read/read_buffers.h"

namespace edgeloam::storage {

struct WantedRow {
  std::uint64_t row;
  std::size_t place;  ///< The caller's.
};

/// The least that a buffer must have for one row.
std::size_t buffer_bytes_for_row(const Table& table);

/// Calls `take` with the checked values that each row has in the sealed files, on any of the
/// workers. Requires rising rows, which may repeat.
void read_sealed_rows(const Table& table, std::span<const WantedRow> rows, ReadBuffers& buffers,
                      std::atomic<std::uint64_t>& bytes_read,
                      const std::function<void(std::size_t place, const std::byte* values)>& take);

}  // namespace edgeloam::storage
