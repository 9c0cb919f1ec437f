#pragma once

#include <edgeloam/import_options.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/format/table_writer.h"
#include "storage/graph/graph.h"

namespace edgeloam::storage {

/// A store whose next manifest takes columns.
struct ColumnTarget {
  /// Adds the column, or replaces one of the same shape. The writer serves until the next call.
  TableWriter start(const Column& column) const;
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
