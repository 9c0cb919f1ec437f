#include "storage/graph/cell_text.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "storage/format/id_text.h"
#include "storage/graph/time_text.h"
#include "storage/graph/values.h"

namespace edgeloam::storage {
namespace {

bool is_spelled(std::string_view cell, std::string_view word) {
  return cell.size() == word.size() && strncasecmp(cell.data(), word.data(), word.size()) == 0;
}

}  // namespace

TextKind kind_of_text(std::string_view cell, bool decimal_comma) {
  constexpr std::size_t kDigitsOfInt64 = 19;
  if (is_gap(cell)) return TextKind::kUnknown;
  if (cell.find_first_not_of("0123456789") == std::string_view::npos) {
    const bool is_plain = (cell[0] != '0' || cell.size() == 1) &&
                          (cell.size() < kDigitsOfInt64 || plain_integer(cell));
    return is_plain ? TextKind::kNumber : TextKind::kWord;
  }
  if (parse_number(cell, decimal_comma)) return TextKind::kNumber;
  if (is_spelled(cell, "true") || is_spelled(cell, "false")) return TextKind::kBoolean;
  return parse_time(cell) ? TextKind::kTime : TextKind::kWord;
}

bool is_local_date(std::string_view cell) {
  return cell.size() >= 8 && cell.find_first_not_of("0123456789/.: APM") == cell.npos &&
         (std::ranges::count(cell, '/') == 2 ||
          (std::ranges::count(cell, '.') == 2 && cell.size() >= 10 && cell[2] == '.' &&
           cell[5] == '.'));
}

std::optional<bool> parse_boolean(std::string_view cell) {
  constexpr std::array<std::string_view, 12> kWords{"false", "true", "0", "1", "0.0", "1.0",
                                                    "no",    "yes",  "f", "t", "n",   "y"};
  const auto* found =
      std::ranges::find_if(kWords, [&](std::string_view word) { return is_spelled(cell, word); });
  return found != kWords.end() ? std::optional((found - kWords.begin()) % 2 == 1) : std::nullopt;
}

std::optional<std::int64_t> whole_decimal(std::string_view cell) {
  if (cell.find_first_of(".+") == std::string_view::npos) return std::nullopt;
  const std::optional<double> value = decimal_value(cell);
  if (!value || *value != std::floor(*value) || !(std::abs(*value) < kExactInDouble))
    return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

}  // namespace edgeloam::storage
