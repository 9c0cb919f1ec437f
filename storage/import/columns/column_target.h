#pragma once

#include <edgeloam/import_options.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/format/table_writer.h"
#include "storage/graph/graph.h"

namespace edgeloam::storage {

/// Streams a column's rows into the store, in the form in which that keeps them.
class ColumnWriter {
 public:
  ColumnWriter(TableWriter table, const Column& column)
      : table_(std::move(table)), format_(column), value_type_(column.value_type) {}

  /// Whole rows, of the column's type unless another is named. Throws kInvalidArgument for a value
  /// that does not fit.
  void append(std::span<const std::byte> rows, std::optional<ValueType> type = {});
  void append_unset_row() {
    stored_.assign(format_.stored_bytes(), std::byte{0});
    table_.append(stored_, /*are_set=*/false);
  }
  void finish() { table_.finish(); }

 private:
  TableWriter table_;
  RowFormat format_;
  ValueType value_type_;
  std::vector<std::byte> stored_;
};

/// A store whose next manifest takes columns.
struct ColumnTarget {
  /// Adds the column, or replaces one of the same shape. The writer serves until the next call.
  ColumnWriter start(const Column& column) const;
  Location scratch_folder() const;

  const Location& store;
  const Graph& graph;
  records::Manifest& manifest;
  std::uint64_t memory_bytes;  ///< For rows that come out of order, and for mapped ids.
  ProgressHandler on_progress{};
  NoticeHandler on_notice{};
  BadLineHandler on_bad_line{};
};

/// Looks up many ids, and keeps the pages that this maps within the target's memory.
class RowFinder {
 public:
  RowFinder(const ColumnTarget& target, const Column& column);

  std::optional<std::uint64_t> row_of(std::string_view id);

 private:
  const VertexSet* vertices_;  // null for a column of edges
  std::uint64_t rows_;
  bool releases_;
  std::uint64_t lookups_ = 0;
};

}  // namespace edgeloam::storage
