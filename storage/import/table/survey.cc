#include "storage/import/table/survey.h"

#include <algorithm>
#include <array>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/time_unit.h"

namespace edgeloam::storage {
namespace {

std::string described(const CellFormat& format) {
  constexpr std::array kKinds{"text", "text", "numbers", "numbers", "dates"};
  return format.is_list ? fmt::format("lists of {}", format.width)
                        : kKinds.at(static_cast<int>(format.kind));
}

void add_words(const Cells& cells, Survey& seen) {
  constexpr std::size_t kMostLabels = 4096;
  constexpr std::size_t kLongestLabel = 256;
  for (std::size_t row = 0; row < cells.rows; ++row) {
    const std::string_view word = cells.text(row);
    if (cells.is_null(row) && cells.nulls[row] == Cells::kGapWord) seen.gap_word = word;
    if (cells.is_null(row) || seen.is_prose || seen.words.contains(word)) continue;
    seen.is_prose = seen.words.size() == kMostLabels || word.size() > kLongestLabel;
    seen.is_prose ? seen.words.clear() : (void)seen.words.emplace(word);
  }
}

void add_times(const Cells& cells, Survey& seen) {
  const double per_second = std::pow(10.0, cells.time_digits);
  for (std::size_t row = 0; row < cells.rows; ++row) {
    if (cells.is_null(row)) continue;
    const DecimalTime time{.value = cells.get<Time>(row), .digits = cells.time_digits};
    seen.format.time_digits =
        std::max<int>(seen.format.time_digits, kept_digits(time, TimeUnit::kSeconds));
    seen.least = std::min(seen.least, static_cast<double>(time.value) / per_second);
  }
}

template <class Load>
void add_numbers(const Cells& cells, Survey& seen, Load load) {
  constexpr std::uint64_t kCheckedRows = 100;
  const bool is_narrow = !is_integer(cells.value_type) && cells.value_type != ValueType::kFloat64;
  for (std::size_t row = 0; row < cells.rows && (seen.are_whole || !is_narrow); ++row) {
    for (std::size_t i = 0; i < cells.width && !cells.is_null(row); ++i) {
      const auto exact = load(row * cells.width + i);
      const auto value = static_cast<double>(exact);
      seen.has_null |= std::isnan(value);
      if (std::isnan(value)) continue;
      seen.are_whole = seen.are_whole && value == std::floor(value) && !std::isinf(value);
      if (std::isinf(value)) continue;
      seen.least = std::min(seen.least, value);
      seen.most = std::max(seen.most, value);
      if (static_cast<float>(value) == value && std::abs(value) < 0x1p53) continue;
      seen.are_floats = false;
      if (seen.rows + row < kCheckedRows)
        seen.loses_digits =
            seen.loses_digits || decimal_value(fmt::to_string(static_cast<float>(value))) != value;
    }
  }
}

}  // namespace

void Survey::add(const Cells& cells, const Batch& batch, const Origin& origin) {
  const auto is_missing = [&](std::size_t row) {
    return cells.is_null(row) ||
           (cells.kind == CellKind::kNumber && !cells.is_list && std::isnan(cells.number_at(row)));
  };
  std::size_t first = 0;
  while (first < cells.rows && is_missing(first)) ++first;
  has_null |= first != 0 || !cells.nulls.empty();
  if (format.number == 0) format.number = cells.number;
  if (first == cells.rows) return;
  if (format.kind == CellKind::kUntyped) {
    format = cells;
    format.time_digits = 0;
  }
  if (described(format) != described(cells)) {
    fail(ErrorCode::kBadInput, "{}: {} has {} here, and {} before; {} can say what it holds",
         origin.place(batch.line(first), cells.number), quote(name), described(cells),
         described(format), option(&ImportOptions::column_types));
  }
  if (format.kind != cells.kind) format.kind = CellKind::kNumber;
  if (format.value_type != cells.value_type)
    format.value_type = is_integer(format.value_type) && is_integer(cells.value_type)
                            ? ValueType::kInt64
                            : ValueType::kFloat64;
  format.is_category |= cells.is_category;

  if (cells.is_text()) {
    add_words(cells, *this);
  } else if (cells.kind == CellKind::kTime) {
    add_times(cells, *this);
  } else if (cells.value_type == ValueType::kFloat64) {
    add_numbers(cells, *this, [&](std::size_t place) { return cells.get<double>(place); });
  } else if (cells.value_type == ValueType::kInt64) {
    add_numbers(cells, *this, [&](std::size_t place) { return cells.get<std::int64_t>(place); });
  } else {
    add_numbers(cells, *this, [&](std::size_t place) { return cells.number_at(place); });
  }
  rows += cells.rows;
}

}  // namespace edgeloam::storage
