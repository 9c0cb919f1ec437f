// Arrow's C data interface, for the flat fields and the vectors that a store has.
#pragma once

#include <edgeloam/arrow.h>
#include <edgeloam/rows.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace edgeloam::detail {

/// One field of a record batch: its type, and its values in Arrow's layout.
struct ArrowField {
  std::string name{};
  std::string format{};    ///< Of a value, in Arrow's notation.
  std::int64_t width = 0;  ///< If not 0, a row is a list of so many values.
  std::int64_t rows = 0;
  std::vector<bool> nulls{};  ///< Empty, or by row.
  std::vector<std::vector<std::byte>> buffers{};
};

template <class T>
ArrowField number_field(std::string_view format, const std::vector<T>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {.format = std::string(format),
          .rows = std::ssize(values),
          .buffers = {{bytes.begin(), bytes.end()}}};
}
ArrowField text_field(std::span<const std::optional<std::string>> texts);
/// Seconds since 1970 with that many decimals, as timestamps in UTC.
ArrowField instant_field(std::vector<Time> ticks, int digits);
/// Integers that stand for themselves over 10 to that power.
ArrowField decimal_field(const std::vector<std::int64_t>& values, int digits);
/// Requires a column of numbers. Those of 16 bits become float32, which every reader takes.
ArrowField rows_field(Rows rows);

/// The first takes only the fields' types.
void export_schema(std::span<const ArrowField> fields, ArrowSchema& into);
void export_batch(std::vector<ArrowField> fields, ArrowArray& into);

}  // namespace edgeloam::detail
