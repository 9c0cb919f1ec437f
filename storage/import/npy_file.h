#pragma once

#include <edgeloam/schema.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "storage/io/file.h"

namespace edgeloam::storage {

/// An array that NumPy saved, as a table: its first dimension is the rows, and the others make up
/// a row. Either memory order and either byte order will do.
class NpyFile {
 public:
  /// Throws kBadInput, naming the file. NumPy has no name for bfloat16, so a file of two-byte
  /// values with no type is read as that if it is `expected`.
  NpyFile(const Path& path, std::optional<ValueType> expected);

  ValueType value_type() const { return value_type_; }
  std::uint64_t rows() const { return rows_; }
  std::uint64_t width() const { return width_; }

  /// Fills `into` with whole rows, from `first_row` on.
  void read(std::uint64_t first_row, std::span<std::byte> into) const;

 private:
  std::string read_header();
  void parse_type(std::string_view code, std::optional<ValueType> expected);
  void parse_shape(std::string_view shape);
  [[noreturn]] void refuse(std::string_view cause) const;

  File file_;
  std::uint64_t data_start_ = 0;
  ValueType value_type_ = ValueType::kUint8;
  std::uint64_t rows_ = 0;
  std::uint64_t width_ = 1;
  bool column_major_ = false;
  bool big_endian_ = false;
};

}  // namespace edgeloam::storage
