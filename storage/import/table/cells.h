// Rows of a table, column by column. Every source of tables gives these, whatever it is.
#pragma once

#include <edgeloam/import_options.h>

#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/graph/values.h"

namespace edgeloam::storage {

enum class CellKind : std::uint8_t {
  kUntyped,  ///< Text from a file, which may stand for any of the others.
  kString,
  kNumber,
  kBoolean,  ///< Of kUint8.
  kTime,     ///< Of kInt64: seconds since 1970, with time_digits decimals.
};

/// All that says how a column's bytes are read.
struct CellFormat {
  bool is_text() const { return kind == CellKind::kUntyped || kind == CellKind::kString; }
  std::size_t row_bytes() const { return width * size_of(value_type); }

  CellKind kind = CellKind::kUntyped;
  bool is_list = false;
  bool is_category = false;  ///< Its source keeps it as a dictionary.
  std::uint8_t time_digits = 0;
  ValueType value_type = ValueType::kInt64;
  std::size_t width = 1;
  std::size_t number = 0;  ///< Among the columns of its file, from 1; or 0.
};

/// One column of a batch.
struct Cells : CellFormat {
  /// Values of `nulls`. The second is for text such as NA, which is kept, since it may be a word.
  static constexpr std::uint8_t kNull = 1;
  static constexpr std::uint8_t kGapWord = 2;

  /// With this one's name and number, and no rows.
  Cells emptied(CellKind its_kind, ValueType its_type = ValueType::kInt64) const;
  Cells select(std::span<const std::size_t> wanted) const;

  bool is_null(std::size_t row) const { return row < nulls.size() && nulls[row] != 0; }
  std::span<const std::byte> bytes() const {
    return owner ? view : std::as_bytes(std::span(owned));
  }
  std::string_view text(std::size_t row) const {
    const std::size_t start = row == 0 ? 0 : ends[row - 1];
    return {owned.data() + start, ends[row] - start};
  }
  /// Requires that type. Each row has `width` places.
  template <class T>
  T get(std::size_t place) const {
    T value;
    std::memcpy(&value, bytes().data() + place * sizeof value, sizeof value);
    return value;
  }
  Number number_at(std::size_t place) const {
    return load_value(value_type, &bytes()[place * size_of(value_type)]);
  }
  /// Any value as a person would write it.
  std::string shown(std::size_t row) const;

  void add_text(std::string_view text) {
    owned += text;
    ends.push_back(owned.size());
    ++rows;
  }
  /// One from a file, where it may be a gap.
  void add_cell(std::string_view text, bool is_quoted);
  template <class T>
  void add(T value) {
    owned.append(reinterpret_cast<const char*>(&value), sizeof value);
    ++rows;
  }
  void add_null();
  void set_null(std::size_t row, std::uint8_t how = kNull);

  std::string name{};
  std::size_t rows = 0;
  std::vector<std::uint8_t> nulls{};  ///< Those at the end may be left out.
  std::vector<std::size_t> ends{};    ///< Of each row's text.
  std::string owned{};                ///< The text or the values, unless they have an owner.
  std::span<const std::byte> view{};
  std::shared_ptr<const void> owner{};
  std::map<std::size_t, Diagnostic> faults{};  ///< By row.
};

/// What messages call a table, and whether its rows are lines.
struct Origin {
  /// Both count from 1, and a column of 0 is left out.
  std::string place(std::uint64_t line, std::size_t column = 0) const;

  std::string name;
  bool has_lines = true;
};

struct Batch {
  std::uint64_t line(std::size_t row) const {
    return lines.empty() ? first_line + row : lines[row];
  }
  Batch select(std::span<const std::size_t> wanted) const;
  /// As it was written, or else as CSV.
  std::string row_text(std::size_t row) const;
  /// Gives the rows that have a fault to the handler, in order, and takes them out. With no
  /// handler, it throws kBadInput for the first.
  void drop_faults(const Origin& origin, const BadLineHandler& on_bad_line);

  std::size_t rows = 0;
  std::vector<Cells> columns{};
  std::uint64_t first_line = 1;
  std::vector<std::uint64_t> lines{};          ///< Empty where they are consecutive.
  Cells texts{};                               ///< Each row as it was written, or no rows.
  std::map<std::size_t, Diagnostic> faults{};  ///< Those of a whole row.
};

}  // namespace edgeloam::storage
