#include "storage/import/columns/feature_rows.h"

#include <cmath>

#include "storage/base/fail.h"
#include "storage/graph/time_text.h"

namespace edgeloam::storage {
namespace {

// For values that surely fit. False, with some done, at the first that may not.
template <class From, class To>
bool copy_quickly(const Cells& cells, std::byte* into, std::size_t stride) {
  const std::byte* from = cells.bytes().data();
  for (std::size_t row = 0; row < cells.rows; ++row, into += stride) {
    for (std::size_t i = 0; i < cells.width; ++i, from += sizeof(From)) {
      From value;
      std::memcpy(&value, from, sizeof value);
      if constexpr (!std::is_same_v<From, To>) {
        if (value > From(kExactInFloat) || value < -From(kExactInFloat)) return false;
      }
      const auto kept = static_cast<To>(value);
      std::memcpy(into + i * sizeof kept, &kept, sizeof kept);
    }
  }
  return true;
}

class RowMaker {
 public:
  RowMaker(const StagedTable& table, const StagedTable::Chunk& chunk, const Column& column)
      : table_(table),
        chunk_(chunk),
        column_(column),
        rows_(Cells().emptied(CellKind::kNumber, column.value_type)) {
    rows_.width = column.width;
    rows_.rows = chunk.rows;
    rows_.owned.resize(chunk.rows * column.row_bytes());
  }

  Cells numbers(const Feature& feature, Cells first) {
    std::vector<std::uint32_t> missing;
    std::size_t place = 0;
    for (const std::size_t field : feature.fields) {
      const Cells cells =
          field == feature.fields[0] ? std::exchange(first, {}) : table_.read(chunk_, field);
      const std::size_t width =
          feature.fields.size() == 1 ? column_.width : table_.surveys()[field].format.width;
      std::byte* into =
          values() + std::exchange(place, place + width) * size_of(column_.value_type);
      if (cells.nulls.empty() && !column_.is_boolean && copies_quickly(cells, into)) continue;
      missing.resize(chunk_.rows);
      for (std::size_t row = 0; row < chunk_.rows; ++row)
        missing[row] += convert_row(cells, row, width, into + row * column_.row_bytes()) ? 0 : 1;
    }
    for (std::size_t row = 0; row < missing.size(); ++row) {
      if (missing[row] == feature.fields.size()) {
        rows_.set_null(row);
      } else if (missing[row] != 0 && is_integer(column_.value_type)) {
        refuse(row, 0,
               fmt::format("{} has a gap, which {} cannot hold", quote(column_.name),
                           to_string(column_.value_type)));
      }
    }
    return std::move(rows_);
  }

  Cells times(const Cells& cells) {
    for (std::size_t row = 0; row < chunk_.rows; ++row) {
      if (cells.is_null(row) || cells.kind != CellKind::kTime) {
        rows_.set_null(row);
        continue;
      }
      const auto ticks =
          DecimalTime{cells.get<Time>(row), cells.time_digits}.with_digits(column_.time_digits);
      if (!ticks) {
        refuse(row, cells.number,
               fmt::format("{} does not fit 64 bits with the {} decimals that others need",
                           cells.shown(row), column_.time_digits));
      }
      std::memcpy(values() + row * sizeof(Time), &*ticks, sizeof(Time));
    }
    return std::move(rows_);
  }

  Cells mask(const Cells& cells, const std::string& word) {
    for (std::size_t row = 0; row < chunk_.rows; ++row) {
      const bool is_in = cells.is_text() && !cells.is_null(row) && cells.text(row) == word;
      store_value(is_in ? 1 : 0, column_.value_type, values() + row * column_.row_bytes());
    }
    return std::move(rows_);
  }

 private:
  std::byte* values() { return reinterpret_cast<std::byte*>(rows_.owned.data()); }

  [[noreturn]] void refuse(std::size_t row, std::size_t column, const Diagnostic& cause) const {
    fail(ErrorCode::kBadInput, "{}: {}", table_.place(chunk_, row, column), cause);
  }

  bool copies_quickly(const Cells& cells, std::byte* into) const {
    using enum ValueType;
    const std::size_t stride = column_.row_bytes();
    if (cells.kind != CellKind::kNumber || column_.value_type != kFloat32) return false;
    return cells.value_type == kFloat32 ? copy_quickly<float, float>(cells, into, stride)
           : cells.value_type == kFloat64
               ? copy_quickly<double, float>(cells, into, stride)
               : cells.value_type == kInt64 &&
                     copy_quickly<std::int64_t, float>(cells, into, stride);
  }

  // False for a null, which floats hold as NaN.
  bool convert_row(const Cells& cells, std::size_t row, std::size_t width, std::byte* into) const {
    const ValueType type = column_.value_type;
    const bool is_null =
        cells.is_null(row) || (width == 1 && std::isnan(cells.number_at(row * cells.width)));
    for (std::size_t i = 0; i < width; ++i, into += size_of(type)) {
      const Number value = is_null ? std::nanl("") : cells.number_at(row * width + i);
      const bool fits = store_value(value, type, into) && (!column_.is_boolean || value <= 1);
      const bool is_rounded = type == ValueType::kFloat64 && is_integer(cells.value_type) &&
                              load_value(type, into) != value;
      if (is_null || (fits && !is_rounded)) continue;
      refuse(row, cells.number,
             fmt::format("{} does not fit {}",
                         quote(cells.is_list ? fmt::format("{:g}", value) : cells.shown(row)),
                         column_.is_boolean ? "a boolean" : to_string(type)));
    }
    return !is_null;
  }

  const StagedTable& table_;
  const StagedTable::Chunk& chunk_;
  const Column& column_;
  Cells rows_;
};

}  // namespace

Cells feature_rows(const StagedTable& table, const StagedTable::Chunk& chunk,
                   const Feature& feature, const Column& column) {
  Cells first = table.read(chunk, feature.fields[0]);
  if (feature.mask_of) return RowMaker(table, chunk, column).mask(first, *feature.mask_of);
  if (column.has_words()) {
    // A batch with no word in it may be of any type.
    for (std::size_t row = 0; !first.is_text() && row < first.rows; ++row) first.set_null(row);
    return first;
  }
  if (column.kind == ColumnKind::kTime) return RowMaker(table, chunk, column).times(first);
  const bool is_ready = feature.fields.size() == 1 && !first.is_text() &&
                        first.value_type == column.value_type &&
                        std::cmp_equal(first.width, column.width) &&
                        (!column.is_boolean || first.kind == CellKind::kBoolean);
  if (is_ready) return first;
  return RowMaker(table, chunk, column).numbers(feature, std::move(first));
}

}  // namespace edgeloam::storage
