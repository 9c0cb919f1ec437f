#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "storage/format/records_types.h"
#include "storage/format/segment_writer.h"

namespace edgeloam::storage {

/// Streams a column's rows into its segments, from the start of one on.
class TableWriter {
 public:
  /// It sets the segments of `column` from `first_row` on, and takes their ids from the manifest.
  TableWriter(const Location& store, records::Manifest& manifest, records::Column& column,
              std::size_t row_bytes, std::uint64_t first_row = 0)
      : store_(store),
        manifest_(manifest),
        column_(column),
        row_bytes_(row_bytes),
        rows_(first_row) {}

  /// Requires whole rows.
  void append(std::span<const std::byte> rows) {
    const auto segment_rows = static_cast<std::uint64_t>(column_.segment_rows);
    while (!rows.empty()) {
      if (!segment_) segment_.emplace(store_, manifest_.next_segment_id++);
      const std::uint64_t count =
          std::min(rows.size() / row_bytes_, segment_rows - rows_ % segment_rows);
      segment_->append(rows.first(count * row_bytes_));
      rows = rows.subspan(count * row_bytes_);
      rows_ += count;
      if (rows_ % segment_rows == 0) finish();
    }
  }

  void finish() {
    if (!segment_) return;
    const std::size_t index = (rows_ - 1) / column_.segment_rows;
    column_.segments.resize(std::max(column_.segments.size(), index + 1));
    segment_->finish_extent();
    column_.segments[index] = segment_->seal();
    column_.rows = std::max(column_.rows, static_cast<std::int64_t>(rows_));
    segment_.reset();
  }

 private:
  const Location& store_;
  records::Manifest& manifest_;
  records::Column& column_;
  std::size_t row_bytes_;
  std::uint64_t rows_;
  std::optional<SegmentWriter> segment_;
};

}  // namespace edgeloam::storage
