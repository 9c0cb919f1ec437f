#pragma once

#include <edgeloam/snapshot.h>

#include <map>
#include <span>
#include <vector>

#include "tools/cli/shown_rows.h"

namespace edgeloam::cli {

/// The columns of some types, as the last fields of one table. Types share the fields of columns
/// that are alike, and have nulls in the others.
class ColumnExport {
 public:
  /// Adds to `fields`. In text, a vector takes the fields NAME_0, NAME_1 and so on.
  ColumnExport(const Snapshot& graph, std::vector<Column> columns, TableStyle style,
               std::vector<TableField>& fields);

  /// How many rows to load at a time.
  std::size_t batch_rows() const { return (std::size_t{1} << 16) / (cell_count_ + 16) + 1; }
  void load(int type, std::span<const Index> indices);
  /// Adds the cells of one of the rows that were loaded.
  void add_cells(std::int64_t row, std::vector<TableCell>& cells);

 private:
  const Snapshot& graph_;
  std::vector<Column> columns_;
  TableStyle style_;
  std::vector<std::size_t> first_cells_;  // by column
  std::size_t cell_count_ = 0;
  std::map<std::size_t, ShownRows> loaded_;  // by first cell
};

}  // namespace edgeloam::cli
