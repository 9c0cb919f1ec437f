#include "storage/arrow/cell_text.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/type_traits.h>
#include <arrow/util/float16.h>
#include <arrow/visit_array_inline.h>

#include <array>
#include <charconv>
#include <cmath>

#include "storage/graph/time_text.h"

namespace edgeloam::storage {
namespace {

template <class Number>
void append_number(Number value, std::string& text) {
  if constexpr (std::is_floating_point_v<Number>) {
    // pandas makes floats of a column of ids that has a gap.
    if (value == std::trunc(value) && std::abs(value) < 1e15)
      return append_number(static_cast<std::int64_t>(value), text);
  }
  std::array<char, 32> digits;
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

template <class Array>
constexpr bool kIsList =
    std::is_same_v<Array, arrow::ListArray> || std::is_same_v<Array, arrow::LargeListArray> ||
    std::is_same_v<Array, arrow::FixedSizeListArray>;

struct CellWriterMaker {
  template <class Array>
  arrow::Status Visit(const Array& array) {  // NOLINT(readability-identifier-naming): Arrow's
    using Type = Array::TypeClass;
    const auto use = [&](const auto& write) {
      writer = [&array, write](std::int64_t row, std::string& text) {
        if (array.IsValid(row)) write(array, row, text);
      };
    };
    if constexpr (std::is_same_v<Type, arrow::HalfFloatType>) {
      use([](const Array& from, std::int64_t row, std::string& text) {
        append_number(arrow::util::Float16::FromBits(from.Value(row)).ToFloat(), text);
      });
    } else if constexpr (arrow::is_number_type<Type>::value ||
                         arrow::is_boolean_type<Type>::value) {
      use([](const Array& from, std::int64_t row, std::string& text) {
        append_number(+from.Value(row), text);
      });
    } else if constexpr (arrow::is_date_type<Type>::value ||
                         arrow::is_timestamp_type<Type>::value) {
      const std::int64_t factor = Type::type_id == arrow::Type::DATE32 ? 24 * 60 * 60 : 1;
      int digits = Type::type_id == arrow::Type::DATE64 ? 3 : 0;
      if constexpr (arrow::is_timestamp_type<Type>::value)
        digits = 3 * static_cast<const Type&>(*array.type()).unit();
      use([digits](const Array& from, std::int64_t row, std::string& text) {
        text += format_time(from.Value(row) * factor, digits);
      });
    } else if constexpr (arrow::is_decimal_type<Type>::value) {
      use([](const Array& from, std::int64_t row, std::string& text) {
        text += from.FormatValue(row);
      });
    } else if constexpr (arrow::is_base_binary_type<Type>::value ||
                         arrow::is_binary_view_like_type<Type>::value) {
      use([](const Array& from, std::int64_t row, std::string& text) {
        append_text_cell(from.GetView(row), text);
      });
    } else if constexpr (std::is_same_v<Array, arrow::DictionaryArray>) {
      if (CellWriter values = cell_writer(*array.dictionary(), 0)) {
        use([values](const Array& from, std::int64_t row, std::string& text) {
          values(from.GetValueIndex(row), text);
        });
      }
    } else if constexpr (std::is_same_v<Array, arrow::ExtensionArray>) {
      writer = cell_writer(*array.storage(), list_width);
    } else if constexpr (kIsList<Array>) {
      if (list_width > 0) use_list(array);
    }
    return arrow::Status::OK();
  }

  template <class Array>
  void use_list(const Array& array) {
    writer = [&array, values = cell_writer(*array.values(), 0), width = list_width](
                 std::int64_t row, std::string& text) {
      for (std::int64_t i = 0; i < width; ++i) {
        if (i > 0) text += ',';
        if (array.IsNull(row)) continue;
        array.value_length(row) == width ? values(array.value_offset(row) + i, text)
                                         : (void)text.append("a list of another length");
      }
    };
  }

  std::int64_t list_width;
  CellWriter writer{};
};

struct ListMeasurer {
  template <class Array>
  arrow::Status Visit(const Array& array) {  // NOLINT(readability-identifier-naming): Arrow's
    if constexpr (std::is_same_v<Array, arrow::ExtensionArray>) {
      width = list_width_of(*array.storage());
    } else if constexpr (kIsList<Array>) {
      const bool of_numbers = arrow::is_numeric(array.value_type()->id());
      for (std::int64_t row = 0; of_numbers && width == 0 && row < array.length(); ++row)
        width = array.IsValid(row) ? array.value_length(row) : 0;
    }
    return arrow::Status::OK();
  }

  std::int64_t width = 0;
};

}  // namespace

CellWriter cell_writer(const arrow::Array& array, std::int64_t list_width) {
  CellWriterMaker maker{.list_width = list_width};
  return arrow::VisitArrayInline(array, &maker).ok() ? maker.writer : nullptr;
}

std::int64_t list_width_of(const arrow::Array& array) {
  ListMeasurer measurer;
  return arrow::VisitArrayInline(array, &measurer).ok() ? measurer.width : 0;
}

void append_text_cell(std::string_view cell, std::string& text) {
  constexpr std::string_view kSpecial(",\"\t\r\n #%{\xEF\0", 11);
  if (cell.find_first_of(kSpecial) == std::string_view::npos) return (void)text.append(cell);
  text += '"';
  // A NUL becomes a byte that no id may have, so that it is a fault only in a column that is read.
  for (const char c : cell) text.append(c == '"' ? 2 : 1, c == '\0' ? '\xFF' : c);
  text += '"';
}

}  // namespace edgeloam::storage
