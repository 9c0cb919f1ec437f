// Copying chosen rows of a column.
#pragma once

#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "query/common/residency.h"
#include "query/read/row_cache.h"
#include "storage/format/page_reader.h"
#include "storage/graph/table.h"

namespace edgeloam::query {

[[noreturn]] void fail_missing_row(const Column& column, Index row, std::uint64_t count);
/// Throws kInvalidArgument unless that many rows take exactly that many bytes.
void check_buffer(const Column& column, std::size_t rows, std::size_t bytes);

/// Checks the rows and the buffer, then copies through the mapping or, if the column does not fit
/// the budget, from disk.
void gather_on_host(const storage::Graph& graph, int column, std::span<const Index> rows,
                    std::span<std::byte> into, const Budget& budget, Residency& residency);

/// This and TableReader require rows that are not negative, and room for them.
void gather_mapped(const storage::Table& table, std::span<const Index> rows, std::byte* into,
                   unsigned threads);

/// Reads rows from disk, in the order of the files, and those that lie close in one request. It
/// belongs to one thread at a time.
class TableReader {
 public:
  explicit TableReader(std::uint64_t buffer_bytes) : buffer_bytes_(buffer_bytes) {}

  /// It takes 8 bytes a row. The cache may be null.
  void gather(const storage::Table& table, std::span<const Index> rows, std::byte* into,
              RowCache* cache);

  std::uint64_t bytes_read() const { return reader_.bytes_read(); }

 private:
  const std::byte* stage(const storage::Table& table, std::uint64_t row);

  std::uint64_t buffer_bytes_;
  LargeArray<std::byte> buffer_;
  std::vector<storage::PageRead> reads_;
  storage::PageReader reader_;
};

}  // namespace edgeloam::query
