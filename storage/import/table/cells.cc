#include "storage/import/table/cells.h"

#include <cmath>

#include "storage/base/fail.h"
#include "storage/graph/cell_text.h"
#include "storage/graph/time_text.h"

namespace edgeloam::storage {

std::string Batch::row_text(std::size_t row) const {
  if (row < texts.rows) return std::string(texts.text(row));
  std::string line;
  for (const Cells& cells : columns) {
    const std::string cell = row < cells.rows ? cells.shown(row) : "";
    const bool needs_quotes = cell.find_first_of(",\"\r\n#% ") != std::string::npos;
    line.append(&cells == columns.data() ? "" : ",").append(needs_quotes ? "\"" : "");
    for (const char letter : cell) line.append(letter == '"' ? 2 : 1, letter);
    line += needs_quotes ? "\"" : "";
  }
  return line;
}

Cells Cells::emptied(CellKind its_kind, ValueType its_type) const {
  return {{.kind = its_kind, .value_type = its_type, .number = number}, name};
}

Cells Cells::select(std::span<const std::size_t> wanted) const {
  Cells some{static_cast<const CellFormat&>(*this), name};
  for (const std::size_t row : wanted) {
    if (row >= rows) {
      some.add_null();
      continue;
    }
    if (is_null(row)) some.set_null(some.rows, nulls[row]);
    if (is_text()) {
      some.add_text(text(row));
    } else {
      some.owned.append(reinterpret_cast<const char*>(&bytes()[row * row_bytes()]), row_bytes());
      ++some.rows;
    }
  }
  return some;
}

std::string Cells::shown(std::size_t row) const {
  if (is_text()) return std::string(text(row));
  if (is_null(row)) return {};
  if (is_list) return fmt::format("a list of {}", width);
  if (kind == CellKind::kTime) return format_instant({get<std::int64_t>(row), time_digits});
  const Number value = number_at(row);
  if (kind == CellKind::kBoolean) return value != 0 ? "true" : "false";
  if (is_integer(value_type)) return fmt::format("{:.0f}", value);
  return value_type == ValueType::kFloat64 ? fmt::to_string(static_cast<double>(value))
                                           : fmt::to_string(static_cast<float>(value));
}

void Cells::add_cell(std::string_view text, bool is_quoted) {
  if (text.empty() || (!is_quoted && is_gap(text))) set_null(rows, text.empty() ? kNull : kGapWord);
  add_text(text);
}

void Cells::add_null() {
  set_null(rows);
  if (is_text()) return add_text({});
  owned.append(row_bytes(), '\0');
  ++rows;
}

void Cells::set_null(std::size_t row, std::uint8_t how) {
  if (row >= nulls.size()) nulls.resize(row + 1);
  nulls[row] = how;
}

std::string Origin::place(std::uint64_t line, std::size_t column) const {
  return fmt::format("{}, {} {}{}", name, has_lines ? "line" : "row", line,
                     column == 0 ? "" : fmt::format(", column {}", column));
}

Batch Batch::select(std::span<const std::size_t> wanted) const {
  Batch some{.rows = wanted.size()};
  for (const Cells& cells : columns) some.columns.push_back(cells.select(wanted));
  for (const std::size_t row : wanted) some.lines.push_back(line(row));
  return some;
}

void Batch::drop_faults(const Origin& origin, const BadLineHandler& on_bad_line) {
  std::map<std::size_t, std::pair<std::size_t, const Diagnostic*>> first_faults;
  for (const auto& [row, cause] : faults) first_faults.try_emplace(row, 0, &cause);
  for (const Cells& cells : columns) {
    for (const auto& [row, cause] : cells.faults)
      first_faults.try_emplace(row, cells.number, &cause);
  }
  if (first_faults.empty()) return;
  for (const auto& [row, fault] : first_faults) {
    const Diagnostic message =
        diagnostic("{}: {}", origin.place(line(row), fault.first), *fault.second);
    if (!on_bad_line) throw Error(ErrorCode::kBadInput, message);
    on_bad_line({.message = message, .text = row_text(row)});
  }
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < rows; ++row) {
    if (!first_faults.contains(row)) kept.push_back(row);
  }
  *this = select(kept);
}

}  // namespace edgeloam::storage
