#include <algorithm>
#include <cmath>

#include "storage/base/fail.h"
#include "storage/import/steps.h"

namespace edgeloam::storage {

bool settle_time_unit(ParsedInput& input) {
  Schema& schema = input.schema;
  const TimesSeen& seen = input.times_seen;
  schema.time_unit = input.time_units.of_store;
  const bool are_seconds = !seen.has_numbers() || are_epoch_seconds(seen.least, seen.most);
  if (schema.time_unit == TimeUnit::kUnknown && seen.has_dates() && !are_seconds) {
    fail(ErrorCode::kBadInput,
         "some times are dates, and others are numbers such as {}, of no known unit: give {}",
         are_epoch_seconds(seen.least, seen.least) ? seen.most : seen.least,
         option(&ImportOptions::time_unit));
  }

  // Where the edges have no times, a Time is for comparing with the vertices'.
  const bool has_edge_times = seen.has_dates() || seen.has_numbers();
  double earliest = seen.earliest_date;
  std::optional<int> column_digits;
  for (const auto& [owner, table] : input.tables) {
    for (const Survey& column : table.rows.surveys()) {
      if (has_edge_times || owner.first || column.format.kind != CellKind::kTime) continue;
      column_digits = std::max<int>(column_digits.value_or(0), column.format.time_digits);
      earliest = std::min(earliest, column.least);
    }
  }
  if (schema.time_unit == TimeUnit::kUnknown && are_seconds && (has_edge_times || column_digits))
    schema.time_unit = TimeUnit::kSeconds;
  if (schema.time_unit == TimeUnit::kUnknown) return false;
  schema.time_digits =
      std::max(schema.time_digits, column_digits.value_or(0) - digits_of(schema.time_unit));
  try {
    if (seen.has_numbers())
      check_plausible({.value = static_cast<Time>(std::min(seen.most, 9e18))}, schema, true);
  } catch (const Error& error) {
    fail(ErrorCode::kBadInput, "{}, or another {}", error.message(),
         option(&ImportOptions::time_unit));
  }
  return is_early(std::min(earliest, seen.least / std::pow(10.0, digits_of(schema.time_unit))));
}

void set_time_digits(ParsedInput& input, int digits) {
  input.update_blocks(
      [&](const EdgeBlock& block) {
        return block.time_digits != digits && input.schema.edge_types[block.type].has_times;
      },
      [&](EdgeBlock& block) {
        if (!block.set_time_digits(digits))
          fail(ErrorCode::kBadInput,
               "some times need {} decimals, with which others do not fit 64 bits", digits);
      });
}

}  // namespace edgeloam::storage
