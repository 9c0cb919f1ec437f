#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "storage/format/commit.h"
#include "storage/format/segment.h"
#include "storage/graph/row_format.h"
#include "storage/runtime/memory_pool.h"

namespace edgeloam::storage {

/// Consecutive rows of a column, back to back in a sealed file.
struct TablePiece {
  TablePiece(const Location& file, const records::SegmentFile& record, std::uint64_t bytes);

  Segment segment;
  CheckedBytes rows;
};

/// A column's rows as a snapshot has them: sealed pieces, and the rows that were set since.
/// Immutable, and safe from many threads.
class Table {
 public:
  struct Pieces : std::vector<std::shared_ptr<const TablePiece>> {
    void release(unsigned /*part*/) const {
      for (const auto& piece : *this) piece->rows.release_pages();
    }
  };
  struct ChangedRow {
    std::uint64_t row;
    const std::byte* values;
  };

  /// Requires a power of two as `piece_rows`, which each piece but the last holds.
  Table(Pieces pieces, std::uint64_t piece_rows, RowFormat format);
  /// With the commits' updates of column `number`.
  Table after(std::span<const std::shared_ptr<const Commit>> commits, std::size_t number) const;

  const RowFormat& format() const { return format_; }
  /// As they are stored, here and below.
  std::size_t row_bytes() const { return row_bytes_; }
  std::uint64_t sealed_rows() const { return sealed_rows_; }
  std::uint64_t sealed_bytes() const { return sealed_rows_ * row_bytes_; }
  std::uint64_t piece_rows() const { return std::uint64_t{1} << piece_bits_; }
  const Pieces& pieces() const { return *pieces_; }

  /// Each requires row < sealed_rows().
  const CheckedBytes& piece_of(std::uint64_t row) const {
    return (*pieces_)[row >> piece_bits_]->rows;
  }
  std::uint64_t offset_of(std::uint64_t row) const {
    return (row & (piece_rows() - 1)) * row_bytes_;
  }

  /// In rising order.
  std::span<const ChangedRow> changed_rows() const { return changes_->rows; }
  /// The values of a row that no piece has, or has out of date; else null.
  const std::byte* unsealed(std::uint64_t row) const {
    return changes_->rows.empty() && row < sealed_rows_ ? nullptr : find_unsealed(row);
  }
  /// The values of any row, through the mapping.
  const std::byte* row(std::uint64_t number) const {
    if (const std::byte* values = unsealed(number)) return values;
    const CheckedBytes& piece = piece_of(number);
    const std::byte* values = piece.address_if_checked(offset_of(number));
    return values != nullptr ? values : piece.range(offset_of(number), row_bytes_).data();
  }

  Cache pages() const { return {pieces_, sealed_bytes()}; }

 private:
  struct Changes {
    std::vector<ChangedRow> rows;
    Commits owners;
  };

  const std::byte* find_unsealed(std::uint64_t row) const;

  std::shared_ptr<const Pieces> pieces_;
  std::shared_ptr<const Changes> changes_;
  std::shared_ptr<const std::vector<std::byte>> zeros_;
  std::uint64_t sealed_rows_ = 0;
  RowFormat format_;
  std::size_t row_bytes_;
  unsigned piece_bits_;
};

}  // namespace edgeloam::storage
