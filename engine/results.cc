// What the results' own methods do.
#include <edgeloam/sample.h>

#include <algorithm>

#include "storage/base/fail.h"
#include "storage/graph/time_text.h"
#include "storage/graph/values.h"

namespace edgeloam {

std::string Rows::text(std::int64_t row, std::int64_t place) const {
  if (row < 0 || row >= count() || place < 0 || place >= column.width)
    fail(ErrorCode::kNotFound, "there is no value {} in row {}", place, row);
  if (column.kind == ColumnKind::kTime) {
    const std::int64_t ticks = values<std::int64_t>()[row];
    return ticks == INT64_MIN ? "" : storage::format_instant({ticks, column.time_digits});
  }
  const ValueType type = column.value_type;
  const storage::Number value =
      storage::load_value(type, &bytes[(row * column.width + place) * size_of(type)]);
  if (storage::is_integer(type))
    return value < 0 ? fmt::format("{}", static_cast<std::int64_t>(value))
                     : fmt::format("{}", static_cast<std::uint64_t>(value));
  return type == ValueType::kFloat64 ? fmt::format("{}", static_cast<double>(value))
                                     : fmt::format("{}", static_cast<float>(value));
}

const Rows& Subgraph::column(std::string_view name, std::optional<int> type) const {
  const auto fits = [&](const Rows& rows) {
    return rows.column.name == name && rows.column.type == type.value_or(rows.column.type);
  };
  const auto count = std::ranges::count_if(columns, fits);
  if (count != 1)
    fail(ErrorCode::kNotFound, "the batch came with {} columns named {}", count, quote(name));
  return *std::ranges::find_if(columns, fits);
}

}  // namespace edgeloam
