#pragma once

#include <edgeloam/snapshot.h>

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/cli/table_output.h"

namespace edgeloam::cli {

/// As in "128 float32" or "category".
std::string values_of(const Column& column);
nlohmann::ordered_json column_json(const Column& column, const Schema& schema);

/// Rows as people read them: words in place of codes, and dates in place of numbers.
class ShownRows {
 public:
  /// With `indices`, which are those of the rows, it knows every null.
  ShownRows(Rows rows, const Snapshot& graph, std::span<const Index> indices = {});

  const Column& column() const { return rows_.column; }
  /// Empty for a null that it knows.
  std::optional<std::string> text(std::int64_t row, std::int64_t place) const;
  /// For a field from field_of(). Text stays valid as long as this does.
  TableCell cell(std::int64_t row, std::int64_t place, TableStyle style);

 private:
  Rows rows_;
  std::vector<std::optional<std::string>> words_;
  std::vector<bool> nulls_;
  std::deque<std::string> texts_;
};

/// For one value of the column.
TableField field_of(const Column& column);

}  // namespace edgeloam::cli
