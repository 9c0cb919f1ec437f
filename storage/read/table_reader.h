#pragma once

#include <span>
#include <vector>

#include "storage/format/page_reader.h"
#include "storage/graph/table.h"
#include "storage/read/row_cache.h"

namespace edgeloam::storage {

/// Reads rows from disk, in the order of the files, and those that lie close in one request. It
/// belongs to one thread at a time.
class TableReader {
 public:
  explicit TableReader(std::uint64_t buffer_bytes) : buffer_bytes_(buffer_bytes) {}

  /// It takes 8 bytes a row. The cache may be null.
  void gather(const Table& table, std::span<const Index> rows, std::byte* into, RowCache* cache);

  std::uint64_t bytes_read() const { return reader_.bytes_read(); }

 private:
  const std::byte* stage(const Table& table, std::uint64_t row);

  std::uint64_t buffer_bytes_;
  LargeArray<std::byte> buffer_;
  std::vector<PageRead> reads_;
  PageReader reader_;
};

}  // namespace edgeloam::storage
