#pragma once

#include <cstdint>
#include <span>

#include "storage/import/arrays/array_stream.h"

namespace edgeloam::storage {

/// An array as a table: its first dimension is the rows, and the others make up a row.
class ArrayTable {
 public:
  /// Throws kBadInput. A packed array that is column-major goes through `scratch_folder`.
  ArrayTable(ArrayStream& stream, const Location& scratch_folder);

  const std::string& name() const { return stream_.header().name; }
  std::uint64_t rows() const { return rows_; }
  std::uint64_t width() const { return width_; }
  std::size_t row_bytes() const { return width_ * size_of(stream_.value_type()); }

  /// Fills `into` with whole rows, from `first_row` on.
  void read(std::uint64_t first_row, std::span<std::byte> into) const;

 private:
  ArrayStream& stream_;
  std::uint64_t rows_ = 0;
  std::uint64_t width_ = 1;
  bool by_columns_ = false;
};

}  // namespace edgeloam::storage
