#include "storage/import/table/table_head.h"

#include <algorithm>
#include <cmath>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/cell_text.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

std::string place_of(const TableHead& head) {
  return head.origin.has_lines ? head.origin.place(head.line) : head.origin.name;
}

}  // namespace

std::vector<std::string_view> TableHead::values(std::size_t column) const {
  std::vector<std::string_view> cells;
  for (const Row& row : sample) {
    if (column < row.size() && !is_gap(row[column]) && row != first)
      cells.emplace_back(row[column]);
  }
  return cells;
}

bool TableHead::is_index(std::size_t column) const {
  return column < first.size() &&
         (names_row_numbers(first[column]) || std::ranges::count(index_columns, column) != 0);
}

bool TableHead::has_row_numbers(std::size_t column) const {
  return names_row_numbers(first[column]) && std::ranges::all_of(values(column), [](auto cell) {
           return plain_integer(cell).has_value();
         });
}

bool TableHead::may_hold_ids(std::size_t column) const {
  if (column < formats.size() && formats[column].is_list) return false;
  const std::vector<std::string_view> cells = values(column);
  const auto others = std::ranges::count_if(cells, [](std::string_view cell) {
    const TextKind kind = kind_of_text(cell, /*decimal_comma=*/true);
    const Number value = kind == TextKind::kNumber ? *parse_number(cell, true) : 0;
    return kind == TextKind::kTime || kind == TextKind::kBoolean || value != std::floor(value) ||
           is_local_date(cell);
  });
  return 4 * others <= std::ssize(cells) && (!cells.empty() || sample.empty());
}

bool TableHead::counts_rows(std::size_t column) const {
  const std::vector<std::string_view> cells = values(column);
  return cells.size() > 1 && std::ranges::adjacent_find(cells, [](auto one, auto next) {
                               const auto [a, b] =
                                   std::pair(plain_integer(one), plain_integer(next));
                               return !a || !b || *b <= *a || *b - 1 != *a;
                             }) == cells.end();
}

void TableHead::notify(const NoticeHandler& on_notice, const Diagnostic& text) const {
  if (on_notice) on_notice(diagnostic("{}: {}", place_of(*this), text));
}

void TableHead::refuse(const Diagnostic& cause) const {
  fail(ErrorCode::kBadInput, "{}: {}", place_of(*this), cause);
}

}  // namespace edgeloam::storage
