#pragma once

#include <memory>

#include "storage/import/columns/column_target.h"
#include "storage/import/table/staged_table.h"
#include "storage/import/table/typer.h"

namespace edgeloam::storage {

/// The rows of one column's file, which is text or has types.
struct ColumnTable {
  /// The first rows of a text decide its separator and its header. Rows of empty cells count, since
  /// they may be nulls. Where the first batch settles the column's type and no row needs a join,
  /// `rows` keeps only the last batch, and `on_batch` is called for each.
  ColumnTable(const Path& file, const ColumnOptions& options, const RowFinder& finder,
              const ColumnTarget& target, const std::function<void(const ColumnTable&)>& on_batch);

  ColumnType asked;
  Typer typer;
  StagedTable rows;
  std::string name;
  bool has_header = true;
  std::vector<std::uint64_t> empty_rows;  ///< Their places among all.
};

}  // namespace edgeloam::storage
