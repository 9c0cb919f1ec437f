#pragma once

#include <edgeloam/schema.h>

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace edgeloam::storage {

/// How a column's rows lie in the store, against how they are delivered. A row that is stored as
/// int8 starts with its float32 scale, which each value is multiplied by.
class RowFormat {
 public:
  static constexpr std::size_t kScaleBytes = sizeof(float);

  /// Requires a column that check_schema() accepts.
  explicit RowFormat(const Column& column);

  std::optional<ValueType> stored_as() const { return stored_as_; }
  ValueType stored_type() const { return stored_as_.value_or(value_type_); }
  std::size_t width() const { return width_; }
  std::size_t stored_bytes() const { return stored_bytes_; }
  std::size_t delivered_bytes() const { return delivered_bytes_; }
  /// The stored bytes of a row that has no value.
  std::vector<std::byte> blank_row() const;
  /// Whether a null is kept as a row of NaN that is set, since a blank row would hold zeros.
  bool keeps_null_as_nan() const;
  /// The stored bytes of a null.
  std::vector<std::byte> null_row() const;

  /// Turns whole rows of any type into stored ones. Throws kInvalidArgument for a value that does
  /// not fit.
  void store(ValueType type, std::span<const std::byte> rows, std::byte* into) const;

  /// Turns one stored row into float32. Neither needs to be aligned.
  using Widen = void (*)(const std::byte* stored, std::size_t width, std::byte* into);
  /// Null where rows are delivered as they are stored.
  Widen widener() const;

 private:
  std::vector<std::byte> row_of(double value) const;

  ValueType value_type_;
  std::optional<ValueType> stored_as_;
  Missing missing_;
  std::size_t width_;
  std::size_t delivered_bytes_;
  std::size_t stored_bytes_;
};

}  // namespace edgeloam::storage
