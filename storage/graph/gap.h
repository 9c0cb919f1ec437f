#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace edgeloam::storage {

/// As pandas, R, SQL and spreadsheets write a missing value.
inline bool is_gap(std::string_view cell) {
  constexpr std::array<std::string_view, 12> kGaps{"NA",   "n/a",  "N/A", "#N/A", "NULL", "null",
                                                   "None", "<NA>", "\\N", "NaN",  "nan",  "NaT"};
  return cell.empty() || (cell.size() <= 4 && (cell[0] < '0' || cell[0] > '9') &&
                          std::ranges::find(kGaps, cell) != kGaps.end());
}

}  // namespace edgeloam::storage
