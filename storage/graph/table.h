#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "storage/base/shard.h"
#include "storage/base/sorted_runs.h"
#include "storage/format/commit.h"
#include "storage/format/segment.h"
#include "storage/graph/row_format.h"
#include "storage/runtime/memory_pool.h"

namespace edgeloam::storage {

namespace records {
class Patch;
}

/// Consecutive rows of a column, back to back in a sealed file.
struct TablePiece {
  TablePiece(const Location& file, const records::SegmentFile& record, std::uint64_t count,
             std::size_t row_bytes);
  bool is_set(std::uint64_t row) const {
    return set_rows.bytes() == 0 || (set_rows[row / 8] >> row % 8 & 1) != 0;
  }

  Segment segment;
  /// Its folder's place in Graph::drives(); empty where it lies in the store's own folder.
  std::optional<unsigned> drive;
  CheckedBytes rows;
  CheckedArray<std::uint8_t> set_rows;  ///< A bit for each; empty where all are set.
};

/// Scattered rows in a small sealed file, which spares rewriting the pieces that they belong to.
struct TablePatch {
  TablePatch(const Location& file, const records::Patch& record);

  Segment segment;
  CheckedArray<std::uint64_t> filter;
  CheckedArray<std::uint64_t> rows;
  CheckedBytes values;
};

/// A column's rows as a snapshot has them: sealed pieces, a patch over those, and the rows that
/// were set or erased since. Immutable, and safe from many threads.
class Table {
 public:
  struct Pieces : std::vector<std::shared_ptr<const TablePiece>> {
    void release(unsigned /*part*/) const {
      for (const auto& piece : *this) piece->rows.release_pages();
    }
  };
  struct ChangedRow {
    operator std::uint64_t() const { return row; }

    std::uint64_t row;
    const std::byte* values;
  };

  /// Requires a power of two as `piece_rows`, which each piece but the last holds. The patch may
  /// be null.
  Table(Pieces pieces, std::shared_ptr<const TablePatch> patch, std::uint64_t piece_rows,
        RowFormat format, Shard shard);
  /// With the commits' updates of column `number`.
  Table after(std::span<const std::shared_ptr<const Commit>> commits, std::size_t number) const;

  /// Whose rows it has. All below count by their places there.
  Shard shard() const { return shard_; }
  const RowFormat& format() const { return format_; }
  /// As they are stored, here and below.
  std::size_t row_bytes() const { return row_bytes_; }
  std::uint64_t sealed_rows() const { return sealed_rows_; }
  std::uint64_t sealed_bytes() const { return sealed_rows_ * row_bytes_; }
  std::uint64_t piece_rows() const { return std::uint64_t{1} << piece_bits_; }
  const Pieces& pieces() const { return *pieces_; }
  const std::shared_ptr<const TablePatch>& patch() const { return patch_; }

  /// Each requires row < sealed_rows().
  const CheckedBytes& piece_of(std::uint64_t row) const {
    return (*pieces_)[row >> piece_bits_]->rows;
  }
  std::uint64_t offset_of(std::uint64_t row) const {
    return (row & (piece_rows() - 1)) * row_bytes_;
  }

  bool has_pending_rows() const { return !pending_.empty(); }
  /// Whether a pending commit has removed what a row belonged to.
  bool has_erased_rows() const { return has_erased_rows_; }
  /// Those of the patch and the pending ones, in rising order.
  std::vector<ChangedRow> changed_rows() const;
  /// The values of a row that no piece has, or has out of date; else null.
  const std::byte* unsealed(std::uint64_t row) const {
    return is_plain_ && row < sealed_rows_ ? nullptr : find_unsealed(row);
  }
  /// False for a row that was never set, or was erased.
  bool is_set(std::uint64_t row) const {
    const std::byte* values = unsealed(row);
    return values != nullptr ? !is_blank(values) : is_set_in_piece(row);
  }
  /// Whether these are the values of such a row, as unsealed() gives them.
  bool is_blank(const std::byte* values) const { return values == blank_->data(); }
  std::span<const std::byte> blank_row() const { return *blank_; }
  /// Whether the row is not set, or is all NaN.
  bool is_null(std::uint64_t number) const;
  bool is_set_in_piece(std::uint64_t row) const {
    return row < sealed_rows_ && (*pieces_)[row >> piece_bits_]->is_set(row & (piece_rows() - 1));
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
  const std::byte* find_unsealed(std::uint64_t row) const;

  std::shared_ptr<const Pieces> pieces_;
  std::shared_ptr<const TablePatch> patch_;
  SortedRuns<ChangedRow> pending_;
  bool is_plain_;  // with no patch and no pending row, which saves a gather two loads
  bool has_erased_rows_ = false;
  std::shared_ptr<const std::vector<std::byte>> blank_;
  std::uint64_t sealed_rows_ = 0;
  RowFormat format_;
  std::size_t row_bytes_;
  unsigned piece_bits_;
  Shard shard_;
};

}  // namespace edgeloam::storage
