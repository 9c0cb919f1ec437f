#pragma once

#include <edgeloam/types.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

namespace edgeloam::storage {

/// A time as it was written: `value` over 10 to the power `digits`.
struct DecimalTime {
  /// As `digits`: the value is already in the store's unit.
  static constexpr int kStoreUnit = -1;

  /// Empty if it overflows. Where it has more digits, it is rounded down.
  std::optional<Time> with_digits(int wanted) const;
  /// With no zeros at the end of its decimals.
  DecimalTime trimmed() const;

  Time value = 0;
  int digits = 0;
  bool is_instant = false;  ///< It was a date, and is seconds since 1970.
};

/// An integer, a decimal, of which 9 places are kept, or an ISO 8601 date, as seconds since 1970.
std::optional<DecimalTime> parse_time(std::string_view text, bool decimal_comma = false);

inline std::string format_time(Time time, int digits) {
  std::string text = std::to_string(time);
  const int sign = time < 0 ? 1 : 0;
  text.insert(sign, std::max(digits + sign + 1 - static_cast<int>(text.size()), 0), '0');
  text.insert(text.end() - digits, '.');
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}
/// As in ISO 8601, in UTC.
std::string format_instant(Instant instant);

inline constexpr std::string_view kTimeForms = "is no number or ISO 8601 date that fits 64 bits";

}  // namespace edgeloam::storage
