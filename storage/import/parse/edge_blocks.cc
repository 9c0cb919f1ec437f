#include "storage/import/parse/edge_blocks.h"

#include <algorithm>

namespace edgeloam::storage {

void TimesSeen::add(const TimesSeen& more) {
  least = std::min(least, more.least);
  most = std::max(most, more.most);
  earliest_date = std::min(earliest_date, more.earliest_date);
  digits = std::max(digits, more.digits);
}

bool EdgeBlock::add_time(DecimalTime time, TimeUnits units) {
  if (!time.is_instant && units.of_numbers != TimeUnit::kUnknown)
    time = {.value = time.value,
            .digits = time.digits + digits_of(units.of_numbers),
            .is_instant = true};
  const std::optional<DecimalTime> number = in_unit(time, units.of_store);
  if (!number) return false;
  const int digits = number->digits <= time_digits
                         ? time_digits
                         : std::max(time_digits, kept_digits(*number, units.of_store));
  const std::optional<Time> scaled = number->with_digits(digits);
  if (!scaled || (digits != time_digits && !set_time_digits(digits))) return false;
  times.push_back(*scaled);
  const double value =
      static_cast<double>(time.value) / (time.digits == 0 ? 1 : std::pow(10.0, time.digits));
  times_seen.add(time.is_instant
                     ? TimesSeen{.earliest_date = value, .digits = number->digits}
                     : TimesSeen{.least = value, .most = value, .digits = number->digits});
  return true;
}

EdgeBlock EdgeBlock::select(std::span<const std::size_t> rows) const {
  EdgeBlock some{
      .time_digits = time_digits, .times_seen = times_seen, .type = type, .mirrored = mirrored};
  for (const std::size_t row : rows) {
    some.edges.push_back(edges[row]);
    if (!weights.empty()) some.weights.push_back(weights[row]);
    if (!times.empty()) some.times.push_back(times[row]);
    if (!ids.empty()) some.ids.push_back(ids[row]);
  }
  return some;
}

bool EdgeBlock::set_time_digits(int digits) {
  const auto scaled = [&](Time time) {
    return DecimalTime{.value = time, .digits = time_digits}.with_digits(digits);
  };
  if (!std::ranges::all_of(times, [&](Time time) { return scaled(time).has_value(); }))
    return false;
  for (Time& time : times) time = *scaled(time);
  time_digits = digits;
  return true;
}

void EdgeBlock::drop_rows() {
  edges = std::vector<InputEdge>();
  weights = std::vector<float>();
  times = std::vector<Time>();
  ids = std::vector<std::uint64_t>();
}

}  // namespace edgeloam::storage
