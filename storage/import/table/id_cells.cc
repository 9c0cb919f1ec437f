#include "storage/import/table/id_cells.h"

#include <algorithm>
#include <cmath>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/cell_text.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kMayBeRounded =
    "is a float that is no whole number, or so large that it may have been rounded: save ids as "
    "integers or text";

Cells from_text(const Cells& cells, std::string_view role, const IdRule& rule) {
  Cells ids = cells.emptied(CellKind::kString);
  const bool is_typed = cells.kind == CellKind::kString;
  for (std::size_t row = 0; row < cells.rows; ++row) {
    std::optional<std::int64_t> value;
    const Diagnostic fault = is_typed && cells.is_null(row)
                                 ? "is null"
                                 : rule.read(cells.text(row), !cells.is_null(row), value);
    if (!fault.empty()) ids.faults[row] = diagnostic("the {} {}", role, fault);
    ids.add_text(rule.are_decimals && value ? std::to_string(*value) : cells.text(row));
  }
  return ids;
}

Cells from_numbers(const Cells& cells, std::string_view role) {
  const bool is_id = cells.kind == CellKind::kNumber && !cells.is_list;
  const double exact = cells.value_type == ValueType::kFloat64   ? kExactInDouble
                       : cells.value_type == ValueType::kFloat32 ? kExactInFloat
                                                                 : 256;
  Cells ids = cells.emptied(CellKind::kNumber);
  ids.owned.reserve(cells.rows * sizeof(std::int64_t));
  for (std::size_t row = 0; row < cells.rows; ++row) {
    const Number value = cells.number_at(row * cells.width);
    if (cells.is_null(row) || std::isnan(value)) {
      ids.faults[row] = fmt::format("the {} is null", role);
    } else if (!is_id) {
      ids.faults[row] =
          fmt::format("the {} is {}, and an id is an integer or text", role, cells.shown(row));
    } else if (!is_integer(cells.value_type) &&
               (value != std::floor(value) || std::abs(value) >= exact)) {
      ids.faults[row] = fmt::format("the {} {} {}", role, cells.shown(row), kMayBeRounded);
    }
    ids.add(ids.faults.contains(row) ? 0 : static_cast<std::int64_t>(value));
  }
  return ids;
}

bool passes_int64(const Cells& cells) {
  for (std::size_t row = 0; cells.value_type == ValueType::kUint64 && row < cells.rows; ++row) {
    if (cells.get<std::int64_t>(row) < 0) return true;
  }
  return false;
}

Cells widened(const Cells& cells) {
  Cells ids = cells.emptied(CellKind::kNumber);
  ids.owned.resize((ids.rows = cells.rows) * sizeof(std::int64_t));
  for (std::size_t row = 0; row < cells.rows; ++row) {
    const std::int64_t id = cells.get<std::int32_t>(row);
    std::memcpy(&ids.owned[row * sizeof id], &id, sizeof id);
  }
  return ids;
}

}  // namespace

IdRule IdRule::of(std::span<const std::string_view> sample, bool is_text) {
  const auto is_decimal = [](std::string_view cell) {
    const std::optional<double> value = decimal_value(cell);
    return value && *value == std::floor(*value) &&
           cell.find_first_of(".+") != std::string_view::npos;
  };
  return {.are_decimals = !is_text && std::ranges::any_of(sample, is_decimal) &&
                          std::ranges::all_of(sample,
                                              [&](std::string_view cell) {
                                                return is_gap(cell) || plain_integer(cell) ||
                                                       is_decimal(cell);
                                              }),
          .are_text = is_text};
}

Diagnostic IdRule::read(std::string_view cell, bool is_quoted,
                        std::optional<std::int64_t>& value) const {
  value = plain_integer(cell);
  if (value) return {};
  if (!cell.empty() && !is_quoted && !are_text && is_gap(cell)) {
    return diagnostic(
        "is {}, which stands for no value; if it is an id, put it in quotes, or say with {} "
        "that its column is text",
        cell, option(&ImportOptions::column_types));
  }
  if (!are_decimals || cell.empty()) return id_fault(cell);
  value = whole_decimal(cell);
  return value ? "" : fmt::format("{} {}", quote(cell), kMayBeRounded);
}

IdRule id_rule_of(const Cells& cells, bool is_text) {
  std::vector<std::string_view> sample;
  for (std::size_t row = 0;
       cells.kind == CellKind::kUntyped && row < std::min<std::size_t>(cells.rows, 100); ++row)
    sample.push_back(cells.text(row));
  return IdRule::of(sample, is_text);
}

void to_ids(Cells& cells, std::string_view role, const IdRule& rule) {
  const bool is_plain = cells.kind == CellKind::kNumber && !cells.is_list && cells.nulls.empty();
  if (is_plain && cells.value_type == ValueType::kInt64) return;
  if (cells.kind == CellKind::kTime || (cells.kind == CellKind::kNumber && passes_int64(cells))) {
    Cells text = cells.emptied(CellKind::kString);
    for (std::size_t row = 0; row < cells.rows; ++row)
      cells.is_null(row) ? text.add_null() : text.add_text(cells.shown(row));
    cells = std::move(text);
  }
  if (cells.kind == CellKind::kString && cells.nulls.empty()) {
    for (std::size_t row = 0; row < cells.rows; ++row) {
      if (const std::string_view fault = id_fault(cells.text(row)); !fault.empty())
        cells.faults[row] = fmt::format("the {} {}", role, fault);
    }
    return;
  }
  cells = cells.is_text()                                     ? from_text(cells, role, rule)
          : is_plain && cells.value_type == ValueType::kInt32 ? widened(cells)
                                                              : from_numbers(cells, role);
}

Id id_at(const Cells& ids, std::size_t row) {
  return ids.is_text() ? canonical(std::string(ids.text(row))) : Id(ids.get<std::int64_t>(row));
}

}  // namespace edgeloam::storage
