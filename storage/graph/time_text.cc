#include "storage/graph/time_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ctime>

namespace edgeloam::storage {
namespace {

constexpr int kMostDigits = 9;
constexpr const char* kDigits = "0123456789";

// Works on the digits, since a double would lose the end of a time in nanoseconds.
std::optional<DecimalTime> parse_decimal(std::string text) {
  int digits = 0;
  if (const std::size_t e = text.find_first_of("eE"); e != std::string::npos) {
    const char* start = text.c_str() + e + (text[e + 1] == '+' ? 2 : 1);
    std::int8_t exponent = 0;
    const auto [stop, error] = std::from_chars(start, text.c_str() + text.size(), exponent);
    if (error != std::errc() || *stop != '\0') return std::nullopt;
    digits = -exponent;
    text.resize(e);
  }
  if (const std::size_t point = text.find('.'); point != std::string::npos) {
    digits += static_cast<int>(text.erase(point, 1).size() - point);
  }
  const std::size_t first = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  if (text.size() == first || text.find_first_not_of(kDigits, first) != std::string::npos)
    return std::nullopt;
  if (text[0] == '+') text[0] = '0';
  for (; digits > kMostDigits || (digits > 0 && text.back() == '0'); --digits) {
    text.pop_back();
    if (text.size() == first) text += '0';
  }
  for (; digits < 0; ++digits) text += '0';
  DecimalTime time{.digits = digits};
  const auto error = std::from_chars(text.data(), text.data() + text.size(), time.value).ec;
  return error == std::errc() ? std::optional(time) : std::nullopt;
}

std::optional<DecimalTime> parse_date(const std::string& text) {
  std::tm parts{};
  const char* at = strptime(text.c_str(), "%Y-%m-%d", &parts);
  if (at != nullptr && (*at == 'T' || *at == ' ')) at = strptime(at + 1, "%H:%M", &parts);
  if (at != nullptr && *at == ':') at = strptime(at + 1, "%S", &parts);
  if (at == nullptr) return std::nullopt;
  const std::string rest = at;
  const std::size_t zone =
      rest.starts_with('.') ? std::min(rest.find_first_not_of(kDigits, 1), rest.size()) : 0;
  std::optional<DecimalTime> time = parse_decimal(fmt::format("0{}", rest.substr(0, zone)));
  at += zone;
  if (const std::string_view name = at; name == " UTC" || name == " GMT") at += name.size();
  if (*at != '\0') at = strptime(at, "%z", &parts);
  if (at == nullptr || *at != '\0') return std::nullopt;

  const int day = parts.tm_mday;
  const long offset = parts.tm_gmtoff;
  const auto whole = DecimalTime{.value = timegm(&parts) - offset}.with_digits(time->digits);
  if (!whole || parts.tm_mday != day) return std::nullopt;  // timegm takes 30 February for March
  time->is_instant = true;
  if (__builtin_add_overflow(time->value, *whole, &time->value)) return std::nullopt;
  return time;
}

}  // namespace

std::optional<Time> DecimalTime::with_digits(int wanted) const {
  Time scaled = value;
  if (digits == kStoreUnit) return scaled;
  for (int have = digits; have > wanted; --have) scaled = scaled / 10 - (scaled % 10 < 0 ? 1 : 0);
  for (int have = digits; have < wanted; ++have) {
    if (__builtin_mul_overflow(scaled, 10, &scaled)) return std::nullopt;
  }
  return scaled;
}

DecimalTime DecimalTime::trimmed() const {
  DecimalTime time = *this;
  for (; time.digits > 0 && time.value % 10 == 0; --time.digits) time.value /= 10;
  return time;
}

std::optional<DecimalTime> parse_time(std::string_view text, bool decimal_comma) {
  DecimalTime whole;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, whole.value);
  if (error == std::errc() && stop == end) return whole;
  std::string copy(text);
  if (decimal_comma) std::ranges::replace(copy, ',', '.');
  const bool starts_with_year =
      copy.find_first_not_of(kDigits) == 4 && (copy[4] == '-' || copy[4] == '/');
  if (starts_with_year) std::ranges::replace(copy, '/', '-');
  return starts_with_year ? parse_date(copy) : parse_decimal(copy);
}

std::string format_instant(Instant instant) {
  const std::time_t seconds = *DecimalTime{instant.ticks, instant.digits}.with_digits(0);
  std::tm parts{};
  if (gmtime_r(&seconds, &parts) == nullptr) return format_time(instant.ticks, instant.digits);
  const Time per_second = *DecimalTime{.value = 1}.with_digits(instant.digits);
  const Time fraction = (instant.ticks % per_second + per_second) % per_second;
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", parts.tm_year + 1900L,
                     parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                     format_time(fraction, instant.digits).substr(1));
}

}  // namespace edgeloam::storage
