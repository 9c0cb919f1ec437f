// Copying chosen rows of a column.
#pragma once

#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "storage/graph/table.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::query {

[[noreturn]] void fail_missing_row(const Column& column, Index row, std::uint64_t count);
/// Throws kInvalidArgument unless that many rows take exactly that many bytes.
void check_buffer(const Column& column, std::size_t rows, std::size_t bytes);

/// Checks the rows and the buffer, then copies through the mapping or, if the column does not fit
/// the budget, from disk.
void gather_on_host(const storage::Graph& graph, int column, std::span<const Index> rows,
                    std::span<std::byte> into, const Runtime& runtime);

/// Requires rows that are not negative, and room for them.
void gather_mapped(const storage::Table& table, std::span<const Index> rows, std::byte* into,
                   Workers workers);

}  // namespace edgeloam::query
