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
  /// The rows that are passed over are those of `old`, or missing if that is null. On a shard it
  /// keeps only that shard's rows, from its `first_place` on.
  ColumnWriter(const Location& store, records::Manifest& manifest, int number,
               const Table* old = nullptr, std::uint64_t first_place = 0);

  const Column& column() const { return column_; }
  const RowFormat& format() const { return format_; }
  int number() const { return number_; }

  /// Whole rows, of the column's type unless another is named. Throws kInvalidArgument for a value
  /// that does not fit.
  void append(std::span<const std::byte> rows, std::optional<ValueType> type = {});
  /// Rows as they are stored, from that one on, which must not be behind.
  void put(std::uint64_t first_row, std::span<const std::byte> rows, bool are_set);
  void pass_to(std::uint64_t row);
  void finish();

 private:
  Column column_;
  RowFormat format_;
  int number_;
  TableWriter table_;
  const Table* old_;
  Shard shard_;
  std::int64_t* input_digest_;  // null in a whole store
  std::uint64_t first_place_;
  std::uint64_t next_row_;
  std::vector<std::byte> stored_;
};

/// A store whose next manifest takes columns.
struct ColumnTarget {
  /// Adds the column, or replaces one of the same shape. The writer serves until the next call.
  ColumnWriter start(const Column& column) const;
  /// Changes a column's rows from that one on. Requires a graph with no pending edit.
  ColumnWriter extend(int column, std::uint64_t first_row) const;
  Location scratch_folder() const;

  const Location& store;
  const Graph& graph;
  records::Manifest& manifest;
  std::uint64_t memory_bytes;  ///< For rows that come out of order, and for mapped ids.
  Workers workers{};
  ProgressHandler on_progress{};
  NoticeHandler on_notice{};
  BadLineHandler on_bad_line{};
};

/// Looks up many ids, and keeps the pages that this maps within the target's memory.
class RowFinder {
 public:
  RowFinder(const ColumnTarget& target, const Column& column);

  static constexpr std::uint64_t kNone = UINT64_MAX;
  /// Of vertices' ids, or of edge ids. An unknown one gets kNone.
  std::vector<std::uint64_t> rows_of(std::span<const Id> ids) const;
  bool has(const std::string& id) const { return rows_of({{Id(id)}})[0] != kNone; }

 private:
  const VertexSet* vertices_;  // null for a column of edges
  std::uint64_t rows_;
  bool releases_;
};

}  // namespace edgeloam::storage
