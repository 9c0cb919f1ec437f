// What a store's times mean. A date is an instant. A number is in the unit that was imported. The
// two meet only where that unit is known.
#pragma once

#include <edgeloam/schema.h>

#include <algorithm>

#include "storage/graph/time_text.h"

namespace edgeloam::storage {

/// The power of 10 that makes the unit a second; 0 for an unknown one.
inline int digits_of(TimeUnit unit) { return std::max(3 * (static_cast<int>(unit) - 1), 0); }
/// The decimals of a second that a Time has.
inline int instant_digits(const Schema& schema) {
  return digits_of(schema.time_unit) + schema.time_digits;
}

/// Throws kInvalidArgument for digits that no Instant has.
DecimalTime as_decimal(Instant instant);
/// An instant as a number of that unit, or of seconds. Empty if it overflows. A number stays.
std::optional<DecimalTime> in_unit(DecimalTime time, TimeUnit unit);
/// The same, but it throws kInvalidArgument for an instant where the unit is unknown.
DecimalTime in_known_unit(DecimalTime time, const Schema& schema);
/// Likewise, and rounded down to a Time.
Time floor_time(DecimalTime time, const Schema& schema);
[[noreturn]] void fail_unknown_unit(std::string_view date);

/// The decimals in which such a number is kept: none, or enough for microseconds or nanoseconds.
/// That leaves room for later ones that have a few more.
int kept_digits(DecimalTime number, TimeUnit unit);

/// Whether numbers from `least` to `most` are surely seconds since 1970.
bool are_epoch_seconds(double least, double most);
/// Whether an instant is so near 1970 that it could be a modern time in a coarser unit, or a year.
bool is_early(double seconds);
/// Throws kInvalidArgument for a number that cannot be in the store's unit, if that is known.
void check_plausible(DecimalTime number, const Schema& schema, bool has_early_times);

}  // namespace edgeloam::storage
