#include "storage/import/parse/edge_blocks.h"

#include <algorithm>

namespace edgeloam::storage {

bool EdgeBlock::add_time(DecimalTime time) {
  const int digits = time.digits <= time_digits ? time_digits : time.digits <= 6 ? 6 : 9;
  const std::optional<Time> scaled = time.with_digits(digits);
  if (!scaled || (digits != time_digits && !raise_time_digits(digits))) return false;
  times.push_back(*scaled);
  return true;
}

bool EdgeBlock::raise_time_digits(int digits) {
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
