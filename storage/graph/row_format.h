#pragma once

#include <edgeloam/schema.h>

#include <cstddef>
#include <optional>
#include <span>

namespace edgeloam::storage {

/// How a column's rows lie in the store, against how they are delivered. A row that is stored as
/// int8 starts with its float32 scale, which each value is multiplied by.
class RowFormat {
 public:
  static constexpr std::size_t kScaleBytes = sizeof(float);

  /// Requires a column that check_schema() accepts.
  explicit RowFormat(const Column& column);

  std::optional<ValueType> stored_as() const { return stored_as_; }
  std::size_t width() const { return width_; }
  std::size_t stored_bytes() const { return stored_bytes_; }
  std::size_t delivered_bytes() const { return delivered_bytes_; }

  /// Turns whole rows of any type into stored ones. Throws kInvalidArgument for a value that does
  /// not fit.
  void store(ValueType type, std::span<const std::byte> rows, std::byte* into) const;

  /// Turns one stored row into float32. Neither needs to be aligned.
  using Widen = void (*)(const std::byte* stored, std::size_t width, std::byte* into);
  /// Null where rows are delivered as they are stored.
  Widen widener() const;

 private:
  ValueType value_type_;
  std::optional<ValueType> stored_as_;
  std::size_t width_;
  std::size_t delivered_bytes_;
  std::size_t stored_bytes_;
};

}  // namespace edgeloam::storage
