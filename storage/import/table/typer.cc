#include "storage/import/table/typer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/time_unit.h"
#include "storage/graph/words.h"

namespace edgeloam::storage {
namespace {

void refuse_cell(Cells& into, std::string_view cell, std::string_view what) {
  into.faults[into.rows] =
      diagnostic("{} is not {}, as most of its column is; {} can say that it holds text",
                 quote(cell), what, option(&ImportOptions::column_types));
  into.add_null();
}

bool is_missing(const Cells& text, std::size_t row) {
  return text.is_null(row) || is_gap(text.text(row));
}

// Empty unless all are plain integers.
std::optional<Cells> to_integers(const Cells& text, bool decimal_comma) {
  Cells numbers = text.emptied(CellKind::kNumber);
  numbers.owned.reserve(text.rows * sizeof(std::int64_t));
  for (std::size_t row = 0; row < text.rows; ++row) {
    std::string_view cell = text.text(row);
    if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
    if (cell == "-0") cell = "0";
    if (const std::optional<std::int64_t> value = plain_integer(cell)) {
      numbers.add(*value);
    } else if (is_missing(text, row)) {
      numbers.add_null();
    } else if (kind_of_text(cell, decimal_comma) < TextKind::kTime) {
      return std::nullopt;
    } else {
      refuse_cell(numbers, text.text(row), "a number");
    }
  }
  return numbers;
}

// As in a decimal of 20 digits, where a float has no room left for the cents.
bool loses_fraction(std::string_view cell, Number value) {
  const std::size_t point = cell.find('.');
  return std::abs(value) >= kExactInDouble && point != cell.npos &&
         cell.find_first_of("eE") == cell.npos &&
         cell.find_first_not_of('0', point + 1) != cell.npos;
}

// With `is_asked`, the user wants numbers, so zeros at the start may go.
Cells to_numbers(const Cells& text, bool decimal_comma, bool is_asked,
                 std::optional<ValueType> wanted) {
  const ValueType type = !wanted || !is_integer(*wanted) ? ValueType::kFloat64
                         : wanted == ValueType::kUint64  ? ValueType::kUint64
                                                         : ValueType::kInt64;
  if (auto integers = to_integers(text, decimal_comma);
      integers && (integers->faults.empty() || !is_asked))
    return std::move(*integers);
  Cells numbers = text.emptied(CellKind::kNumber, type);
  numbers.owned.reserve(text.rows * sizeof(double));
  for (std::size_t row = 0; row < text.rows; ++row) {
    const std::string_view cell = text.text(row);
    double value = 0;
    const auto [stop, error] = std::from_chars(cell.begin(), cell.end(), value);
    const bool is_usual = error == std::errc() && stop == cell.end() &&
                          std::abs(value) < kExactInDouble &&
                          (cell[0] != '0' || cell.size() == 1 || cell[1] == '.');
    if (is_usual && type == ValueType::kFloat64) {
      numbers.add(value);
      continue;
    }
    const TextKind kind = kind_of_text(cell, decimal_comma);
    std::optional<Number> exact = parse_number(cell, decimal_comma);
    if (kind == TextKind::kBoolean) exact = *parse_boolean(cell) ? 1 : 0;
    std::array<std::byte, sizeof(double)> bytes{};
    if (kind == TextKind::kUnknown) {
      numbers.add_null();
    } else if (!exact || (kind == TextKind::kWord && !is_asked)) {
      refuse_cell(numbers, cell, "a number");
    } else if (!store_value(*exact, type, bytes.data()) ||
               (!is_asked &&
                (load_value(type, bytes.data()) != *exact || loses_fraction(cell, *exact)))) {
      numbers.faults[row] =
          fmt::format("{} does not fit {}", quote(cell), to_string(wanted.value_or(type)));
      numbers.add_null();
    } else {
      numbers.add(bytes);
    }
  }
  return numbers;
}

Cells to_booleans(const Cells& cells) {
  Cells booleans = cells.emptied(CellKind::kBoolean, ValueType::kUint8);
  for (std::size_t row = 0; row < cells.rows; ++row) {
    const std::string cell = cells.shown(row);
    if (const std::optional<bool> value = parse_boolean(cell)) {
      booleans.add(static_cast<std::uint8_t>(*value));
    } else {
      is_gap(cell) ? booleans.add_null() : refuse_cell(booleans, cell, "true or false");
    }
  }
  return booleans;
}

Cells to_times(const Cells& text) {
  std::vector<std::optional<DecimalTime>> parsed(text.rows);
  Cells times = text.emptied(CellKind::kTime);
  for (std::size_t row = 0; row < text.rows; ++row) {
    parsed[row] = parse_time(text.text(row));
    if (parsed[row] && parsed[row]->is_instant)
      times.time_digits =
          std::max<int>(times.time_digits, kept_digits(*parsed[row], TimeUnit::kSeconds));
  }
  for (std::size_t row = 0; row < text.rows; ++row) {
    const auto ticks = parsed[row] && parsed[row]->is_instant
                           ? parsed[row]->with_digits(times.time_digits)
                           : std::nullopt;
    ticks ? times.add(*ticks)
    : is_missing(text, row)
        ? times.add_null()
        : refuse_cell(times, text.text(row), "an ISO 8601 date that fits 64 bits");
  }
  return times;
}

// With `is_asked`, NA is Namibia. What SQL writes for a null stays one.
void to_words(Cells& cells, bool is_asked) {
  if (!cells.is_text()) {
    Cells words = cells.emptied(CellKind::kString);
    for (std::size_t row = 0; row < cells.rows; ++row) {
      const std::string word = cells.shown(row);
      is_gap(word) ? words.add_null() : words.add_text(word);
    }
    words.is_category = cells.is_category;
    cells = std::move(words);
  }
  cells.kind = CellKind::kString;
  for (std::size_t row = 0; row < cells.rows; ++row) {
    const std::string_view word = cells.text(row);
    if (cells.is_null(row) && cells.nulls[row] == Cells::kGapWord)
      cells.nulls[row] = word == "NULL" || word == "\\N" ? Cells::kNull
                         : is_asked                      ? 0
                                                         : Cells::kGapWord;
    if (const std::string_view fault = word_fault(word); !fault.empty())
      cells.faults[row] = fmt::format("{} {}", quote(word), fault);
  }
}

}  // namespace

ColumnType ColumnType::parse(const std::string& text) {
  if (text == "auto" || text.empty()) return {};
  if (text == "skip") return {.is_skipped = true};
  if (text == "number") return {.text = TextKind::kNumber};
  if (text == "boolean" || text == "bool") return {.text = TextKind::kBoolean};
  if (text == "time") return {.text = TextKind::kTime, .kind = ColumnKind::kTime};
  if (text == "category") return {.text = TextKind::kWord, .kind = ColumnKind::kCategory};
  if (text == "text") return {.text = TextKind::kWord, .kind = ColumnKind::kText};
  try {
    return {.text = TextKind::kNumber, .value_type = parse_value_type(text)};
  } catch (const Error&) {
    fail(ErrorCode::kInvalidArgument,
         "a column is read as auto, number, boolean, time, category, text, skip or a type such as "
         "float32, and not as {}",
         quote(text));
  }
}

std::pair<std::string, std::optional<std::int64_t>> stem_and_number(const std::string& name) {
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  const std::optional<Number> number =
      digits < name.size() ? parse_number(name.substr(digits)) : std::nullopt;
  if (!number || *number > INT32_MAX) return {name, std::nullopt};
  const std::string stem = name.substr(0, digits);
  return {stem.substr(0, stem.find_last_not_of("_.- ") + 1), static_cast<std::int64_t>(*number)};
}

bool is_mask_name(std::string_view name) { return name == "mask" || name.ends_with("_mask"); }

Typer::Typer(const std::map<std::string, std::string>& column_types) {
  for (const auto& [name, text] : column_types) types_[name] = ColumnType::parse(text);
}

ColumnType Typer::type_of(const std::string& name) const {
  if (types_.empty()) return {};
  for (const std::string& key : {name, stem_and_number(name).first, std::string("*")}) {
    if (const auto found = types_.find(key); found != types_.end()) return found->second;
  }
  return {};
}

void Typer::expect(const std::string& name, TextKind kind) {
  if (kind != TextKind::kUnknown) kinds_.try_emplace(name, kind);
}

void Typer::expect(const Column& column) {
  expect(column.name, column.has_words()                 ? TextKind::kWord
                      : column.kind == ColumnKind::kTime ? TextKind::kTime
                      : column.is_boolean                ? TextKind::kBoolean
                                                         : TextKind::kUnknown);
}

void Typer::declare(const std::string& name, TextKind kind) {
  expect(name, kind);
  if (kind == TextKind::kWord) declared_.insert(name);
}

TextKind Typer::kind_of(const std::string& name) const {
  if (const TextKind asked = type_of(name).text; asked != TextKind::kUnknown) return asked;
  const auto known = kinds_.find(name);
  return known != kinds_.end() ? known->second : TextKind::kUnknown;
}

void Typer::learn(const Cells& cells, bool decimal_comma) {
  constexpr int kSampleValues = 1000;
  if (kind_of(cells.name) != TextKind::kUnknown) return;
  if (cells.kind == CellKind::kString &&
      std::ranges::count(cells.nulls, Cells::kNull) < std::ptrdiff_t(cells.rows))
    expect(cells.name, TextKind::kWord);
  if (cells.kind != CellKind::kUntyped) return;
  std::map<TextKind, int> counts;
  bool has_padded = false;
  bool are_booleans = is_mask_name(cells.name);
  for (std::size_t row = 0, seen = 0; row < cells.rows && seen < kSampleValues; ++row) {
    const std::string_view cell = cells.text(row);
    const TextKind kind = kind_of_text(cell, decimal_comma);
    if (kind == TextKind::kUnknown && cells.is_null(row)) continue;
    ++seen;
    ++counts[kind];
    has_padded |= kind == TextKind::kWord && parse_number(cell);
    are_booleans &= parse_boolean(cell).has_value();
  }
  if (counts.empty()) return;
  const int quoted_gaps = std::exchange(counts[TextKind::kUnknown], 0);
  if (counts[TextKind::kNumber] > 0)
    counts[TextKind::kNumber] += std::exchange(counts[TextKind::kBoolean], 0);
  const auto most =
      std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; });
  const bool are_words = has_padded || (most->second == 0 && quoted_gaps > 0);
  expect(cells.name, are_booleans ? TextKind::kBoolean : are_words ? TextKind::kWord : most->first);
}

void Typer::convert(Cells& cells, bool decimal_comma) const {
  const ColumnType asked = type_of(cells.name);
  const bool is_asked = asked.text != TextKind::kUnknown;
  const TextKind kind = kind_of(cells.name);
  const bool is_open =
      cells.kind == CellKind::kUntyped || (cells.kind == CellKind::kString && is_asked);
  if (cells.is_list) return;
  auto faults = std::exchange(cells.faults, {});
  if (kind == TextKind::kNumber && is_open) {
    cells = to_numbers(cells, decimal_comma, is_asked, asked.value_type);
  } else if (kind == TextKind::kBoolean && cells.kind != CellKind::kBoolean) {
    cells = to_booleans(cells);
  } else if (kind == TextKind::kTime && cells.is_text()) {
    cells = to_times(cells);
  } else if (kind == TextKind::kWord || cells.kind == CellKind::kString) {
    to_words(cells, is_asked || declared_.contains(cells.name));
  }
  cells.faults.merge(faults);
}

void Typer::type(std::span<Cells> columns, bool decimal_comma, const Workers& workers) {
  for (const Cells& cells : columns) learn(cells, decimal_comma);
  const auto texts = std::ranges::count_if(columns, &Cells::is_text);
  workers.at_most(texts).for_each(columns.size(), [&](std::size_t i, unsigned /*worker*/) {
    convert(columns[i], decimal_comma);
  });
}

}  // namespace edgeloam::storage
