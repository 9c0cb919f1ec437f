#include "storage/graph/row_format.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "storage/base/fail.h"
#include "storage/graph/values.h"

namespace edgeloam::storage {
namespace {

// The largest value becomes 127. The scale is never subnormal, so a program that flushes those to
// zero reads the same.
void quantize(std::span<const float> row, std::byte* into) {
  constexpr float kLargest = 127;
  float largest = 0;
  for (const float value : row) {
    if (!std::isfinite(value))
      fail(ErrorCode::kInvalidArgument, "{} does not fit scaled int8", value);
    largest = std::max(largest, std::abs(value));
  }
  float scale = std::max(largest / kLargest, std::numeric_limits<float>::min());
  if (std::isinf(scale * kLargest)) scale = std::nextafter(scale, 0.0F);
  std::memcpy(into, &scale, sizeof scale);
  std::ranges::transform(row, into + sizeof scale, [scale](float value) {
    return static_cast<std::byte>(static_cast<std::int8_t>(std::rint(value / scale)));
  });
}

}  // namespace

RowFormat::RowFormat(const Column& column)
    : value_type_(column.value_type),
      stored_as_(column.stored_as),
      missing_(column.missing),
      width_(column.width),
      delivered_bytes_(column.row_bytes()),
      stored_bytes_(width_ * size_of(stored_as_.value_or(value_type_)) +
                    (stored_as_ == ValueType::kInt8 ? kScaleBytes : 0)) {}

std::vector<std::byte> RowFormat::row_of(double value) const {
  std::vector<std::byte> row(stored_bytes_);
  const std::vector<double> values(width_, value);
  store(ValueType::kFloat64, std::as_bytes(std::span(values)), row.data());
  return row;
}

std::vector<std::byte> RowFormat::blank_row() const {
  if (missing_ == Missing::kZero) return std::vector<std::byte>(stored_bytes_);
  const int bits = 8 * static_cast<int>(size_of(value_type_));
  return row_of(missing_ == Missing::kMinusOne ? -1
                : missing_ == Missing::kLowest ? -std::ldexp(1.0, bits - 1)
                                               : std::numeric_limits<double>::quiet_NaN());
}

bool RowFormat::keeps_null_as_nan() const {
  return missing_ == Missing::kZero && !is_integer(stored_type());
}

std::vector<std::byte> RowFormat::null_row() const {
  return keeps_null_as_nan() ? row_of(std::numeric_limits<double>::quiet_NaN()) : blank_row();
}

void RowFormat::store(ValueType type, std::span<const std::byte> rows, std::byte* into) const {
  if (stored_as_ != ValueType::kInt8) return convert_values(type, rows, stored_type(), into);
  std::vector<float> row(width_);
  for (const std::size_t bytes = width_ * size_of(type); !rows.empty();
       rows = rows.subspan(bytes), into += stored_bytes_) {
    convert_values(type, rows.first(bytes), value_type_, reinterpret_cast<std::byte*>(row.data()));
    quantize(row, into);
  }
}

}  // namespace edgeloam::storage
