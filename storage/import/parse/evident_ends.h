// Which two columns are the edges' ends, where no option says so. A wrong guess would give a wrong
// graph and no error, so these accept only what a person would.
#pragma once

#include <optional>
#include <span>

#include "storage/import/table/table_head.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {

// `free` are the columns that have no other role.

/// Two whose names make a pair, such as sender and receiver, or from_account and to_account.
std::optional<Columns> paired_columns(const TableHead& head, std::span<const std::size_t> free);
/// Each throws kBadInput, with what to pass, unless the first two are evidently the ends.
void require_evident_names(const TableHead& head, std::span<const std::size_t> free);
void require_evident_rows(const TableHead& head, std::span<const std::size_t> free, char delimiter);

}  // namespace edgeloam::storage
