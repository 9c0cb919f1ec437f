#include "storage/graph/time_unit.h"

#include <edgeloam/import_options.h>

#include <array>
#include <cmath>

#include "storage/base/fail.h"

namespace edgeloam::storage {

DecimalTime as_decimal(Instant instant) {
  if (instant.digits < 0 || instant.digits > 9)
    fail(ErrorCode::kInvalidArgument, "an instant has 0 to 9 decimals, not {}", instant.digits);
  return DecimalTime{.value = instant.ticks, .digits = instant.digits, .is_instant = true}
      .trimmed();
}

std::optional<DecimalTime> in_unit(DecimalTime time, TimeUnit unit) {
  if (!time.is_instant) return time;
  const int digits = std::max(time.digits, digits_of(unit));
  const std::optional<Time> value = time.with_digits(digits);
  if (!value) return std::nullopt;
  return DecimalTime{.value = *value, .digits = digits - digits_of(unit)}.trimmed();
}

void fail_unknown_unit(std::string_view date) {
  fail(
      ErrorCode::kInvalidArgument,
      "{} is a date, and the store's times are numbers of no known unit: give a number, or declare "
      "the unit, with {} at import or by the change \"convert time-unit s\" (or ms, us or ns)",
      date, option(&ImportOptions::time_unit));
}

DecimalTime in_known_unit(DecimalTime time, const Schema& schema) {
  if (!time.is_instant) return time;
  const auto text = [&] { return format_instant({time.value, time.digits}); };
  if (schema.time_unit == TimeUnit::kUnknown) fail_unknown_unit(text());
  const std::optional<DecimalTime> number = in_unit(time, schema.time_unit);
  if (!number)
    fail(ErrorCode::kInvalidArgument, "{} does not fit 64 bits of the store's unit", text());
  return *number;
}

Time floor_time(DecimalTime time, const Schema& schema) {
  const std::optional<Time> scaled = in_known_unit(time, schema).with_digits(schema.time_digits);
  if (scaled) return *scaled;
  // No stored time is so far out, so the furthest one compares alike.
  if (time.is_instant) return time.value < 0 ? INT64_MIN : INT64_MAX;
  fail(ErrorCode::kInvalidArgument,
       "the time {} does not fit 64 bits of the store's unit, which has {} decimals",
       format_time(time.value, time.digits), schema.time_digits);
}

int kept_digits(DecimalTime number, TimeUnit unit) {
  const int micro = 6 - digits_of(unit);
  const int digits = number.trimmed().digits;
  return digits <= 0 ? 0 : digits <= micro ? micro : micro + 3;
}

bool are_epoch_seconds(double least, double most) {
  constexpr double k1980 = 315'532'800;
  constexpr double kPackedHours = 2'000'010'100;  // 2000-01-01 at 0:00, or else a day in 2033
  return least >= k1980 && most < kPackedHours;
}

bool is_early(double seconds) {
  constexpr double kAfterPackedDates = 21'000'000;
  return seconds < kAfterPackedDates;
}

void check_plausible(DecimalTime number, const Schema& schema, bool has_early_times) {
  constexpr double kYear10000 = 253'402'300'800;
  constexpr Time kLeastMistaken = 1000;
  if (schema.time_unit == TimeUnit::kUnknown || number.is_instant || number.value == INT64_MAX ||
      number.value < kLeastMistaken)
    return;
  const bool is_raw = number.digits == DecimalTime::kStoreUnit;
  const int own_digits = is_raw ? schema.time_digits : number.digits;
  const int digits = own_digits + digits_of(schema.time_unit);
  const double seconds = static_cast<double>(number.value) / std::pow(10.0, digits);
  if (seconds < kYear10000 && (has_early_times || !is_early(seconds))) return;
  constexpr std::array kUnits{"seconds", "milliseconds", "microseconds", "nanoseconds"};
  const int unit = is_raw ? digits : digits_of(schema.time_unit);
  fail(
      ErrorCode::kInvalidArgument,
      "the time {} cannot be in the store's unit, {} since 1970, where it would be {}: give a date",
      format_time(number.value, is_raw ? 0 : number.digits),
      unit % 3 == 0 ? kUnits.at(unit / 3) : fmt::format("10^-{} seconds", unit),
      seconds < kYear10000 ? "in 1970" : "after the year 9999");
}

}  // namespace edgeloam::storage
