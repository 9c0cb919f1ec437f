// Copying chosen rows of a column.
#pragma once

#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "query/gather/column_reader.h"
#include "storage/graph/graph.h"
#include "storage/read/hot_row_shelf.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::query {

[[noreturn]] void fail_missing_row(const Column& column, Index row, std::uint64_t count);
/// Throws kInvalidArgument unless that many rows take exactly that many bytes.
void check_buffer(const Column& column, std::size_t rows, std::size_t bytes);

/// How many threads read rows from a drive at once, and the buffer of each.
unsigned row_readers(const Runtime& runtime);
std::size_t row_block_bytes(std::uint64_t budget_bytes);

/// Checks the rows, then copies through the mapping or, if the column does not fit the budget, from
/// its hot rows and from disk. Requires room for what the copier makes of them.
void gather_on_host(const storage::Graph& graph, int column, const RowCopier& copier,
                    std::span<const Index> rows, std::span<std::byte> into, const Runtime& runtime,
                    storage::HotRowShelf& shelf);

/// Requires rows that are not negative, and room for them.
void gather_mapped(const storage::Table& table, const RowCopier& copier,
                   std::span<const Index> rows, std::span<std::byte> into, Workers workers);

/// For a call that cannot know the next one: it opens the column's hot rows, with memory that
/// nothing else uses. Requires a reservation that holds the claim's cache.
std::shared_ptr<storage::HotRows> open_in_unused_memory(const storage::Table& table,
                                                        storage::HotRowShelf& shelf,
                                                        storage::HotRowShelf::Claim claim,
                                                        MemoryPool& pool, Reservation& memory);
/// Gathers, and adds to the hot rows once enough were missed. Returns how many were cold.
std::size_t gather_and_learn(const ColumnReader& column, std::span<const Index> rows,
                             std::span<std::byte> into, storage::ReadBuffers& buffers);

}  // namespace edgeloam::query
