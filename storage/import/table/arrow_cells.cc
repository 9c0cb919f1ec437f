#include "storage/import/table/arrow_cells.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/time_text.h"
#include "storage/graph/words.h"

namespace edgeloam::storage {
namespace {

// `at` counts from the buffer's start, here and below.
template <class T>
T item(const ArrowArray& array, int buffer, std::size_t at) {
  T value;
  std::memcpy(&value, static_cast<const char*>(array.buffers[buffer]) + at * sizeof value,
              sizeof value);
  return value;
}

bool bit(const ArrowArray& array, int buffer, std::size_t at) {
  return (item<std::uint8_t>(array, buffer, at / 8) >> at % 8 & 1) != 0;
}

bool has_nulls(const ArrowArray& array) {
  return array.null_count != 0 && array.buffers[0] != nullptr;
}
bool is_null(const ArrowArray& array, std::size_t at) {
  return has_nulls(array) && !bit(array, 0, at);
}

std::optional<ValueType> number_type(std::string_view format) {
  constexpr std::string_view kLetters = "csilCSIL?efg";  // in the order of ValueType
  const std::size_t place = format.size() == 1 ? kLetters.find(format[0]) : std::string_view::npos;
  return place != std::string_view::npos ? std::optional(static_cast<ValueType>(place))
                                         : std::nullopt;
}

bool is_string(std::string_view format) {
  return std::ranges::count(std::array{"u", "U", "vu", "z", "Z", "vz"}, format) != 0 ||
         format.starts_with("w:");
}
bool is_list(std::string_view format) {
  return format == "+l" || format == "+L" || format.starts_with("+w:");
}

// Such as the 2 of "d:9,2".
std::int64_t parameter(std::string_view format, int number, std::int64_t otherwise = 0) {
  for (format.remove_prefix(format.find(':') + 1); number > 0; --number) {
    if (format.find(',') == std::string_view::npos) return otherwise;
    format.remove_prefix(format.find(',') + 1);
  }
  return plain_integer(format.substr(0, format.find(','))).value_or(otherwise);
}

// Bytes that are no text come as hexadecimal digits, and sixteen of them as a UUID.
void add_string(std::string_view format, const ArrowArray& array, std::size_t at, Cells& into) {
  const auto bytes = [&](int buffer, std::size_t start, std::size_t size) {
    return size == 0
               ? ""
               : std::string_view(static_cast<const char*>(array.buffers[buffer]) + start, size);
  };
  const auto between = [&]<class Offset>(Offset start) {
    return bytes(2, start, item<Offset>(array, 1, at + 1) - start);
  };
  const auto hex = [](std::string_view raw) {
    return fmt::format(
        "{:02x}",
        fmt::join(std::span(reinterpret_cast<const std::uint8_t*>(raw.data()), raw.size()), ""));
  };
  if (is_null(array, at)) return into.add_null();
  if (format[0] == 'w') {
    const std::size_t size = parameter(format, 0);
    std::string digits = hex(bytes(1, at * size, size));
    for (const std::size_t dash : {20, 16, 12, 8})
      digits.insert(size == 16 ? dash : 0, size == 16 ? "-" : "");
    return into.add_text(digits);
  }
  std::string_view text;
  if (format[0] == 'v') {
    constexpr int kLongestInline = 12;
    const auto [size, prefix, buffer, start] = item<std::array<std::int32_t, 4>>(array, 1, at);
    text = size <= kLongestInline ? bytes(1, 16 * at + 4, size) : bytes(2 + buffer, start, size);
  } else {
    text = format[0] >= 'a' ? between(item<std::int32_t>(array, 1, at))
                            : between(item<std::int64_t>(array, 1, at));
  }
  const bool is_binary = format.back() == 'z' || format.back() == 'Z';
  is_binary && !word_fault(text).empty() ? into.add_text("0x" + hex(text)) : into.add_text(text);
}

// A decimal with a fraction fits no binary type, so it comes as its digits.
std::string decimal_text(std::string_view format, const ArrowArray& array, std::size_t at) {
  __extension__ using Wide = __int128;
  const std::int64_t bits = parameter(format, 2, 128);
  const Wide value = bits == 32   ? item<std::int32_t>(array, 1, at)
                     : bits == 64 ? item<std::int64_t>(array, 1, at)
                                  : item<Wide>(array, 1, at);
  const std::int64_t scale = std::clamp<std::int64_t>(parameter(format, 1), -99, 99);
  std::string digits =
      fmt::format("{:0{}}", value, std::max<std::int64_t>(scale, 0) + (value < 0 ? 2 : 1));
  return scale <= 0 ? digits.append(value == 0 ? 0 : -scale, '0')
                    : digits.insert(digits.size() - scale, ".");
}

// Of a timestamp, a duration or a time of day.
int digits_of_unit(char unit) { return 3 * static_cast<int>(std::string_view("smun").find(unit)); }

class ArrayReader {
 public:
  ArrayReader(const ArrowSchema& type, const ArrowArray& array, std::size_t first,
              std::size_t count, const std::shared_ptr<const void>& owner)
      : type_(type),
        format_(type.format),
        array_(array),
        first_(array.offset + first),
        count_(count),
        owner_(owner) {}

  Cells read(std::size_t& list_width) const {
    if (type_.dictionary != nullptr) return dictionary();
    if (const std::optional<ValueType> type = number_type(format_))
      return viewed(CellKind::kNumber, *type);
    if (is_list(format_)) return lists(list_width);
    if (format_.starts_with("ts") || format_ == "tdm") {
      Cells times = viewed(CellKind::kTime, ValueType::kInt64);
      times.time_digits = digits_of_unit(format_[2]);
      return times;
    }
    Cells cells;
    if (format_ == "b") cells = cells.emptied(CellKind::kBoolean, ValueType::kUint8);
    if (format_ == "tdD") cells.kind = CellKind::kTime;
    if (is_string(format_)) cells.kind = CellKind::kString;
    for (std::size_t at = first_; at < first_ + count_; ++at)
      format_ == "n" || is_null(array_, at) ? cells.add_null() : add_one(at, cells);
    return cells;
  }

 private:
  void add_one(std::size_t at, Cells& cells) const {
    constexpr std::int64_t kSecondsInDay = 24 * 60 * 60;
    if (cells.kind == CellKind::kString) return add_string(format_, array_, at, cells);
    if (cells.kind == CellKind::kBoolean)
      return cells.add(static_cast<std::uint8_t>(bit(array_, 1, at)));
    if (cells.kind == CellKind::kTime)
      return cells.add(item<std::int32_t>(array_, 1, at) * kSecondsInDay);
    if (format_[0] == 'd') return cells.add_text(decimal_text(format_, array_, at));
    // A duration or a time of day counts in seconds, whatever its resolution.
    const bool is_narrow = format_ == "tts" || format_ == "ttm";
    cells.add_text(format_time(
        is_narrow ? item<std::int32_t>(array_, 1, at) : item<std::int64_t>(array_, 1, at),
        digits_of_unit(format_[2])));
  }

  Cells viewed(CellKind kind, ValueType type) const {
    Cells cells = Cells().emptied(kind, type);
    cells.rows = count_;
    cells.owner = owner_;
    if (count_ != 0)
      cells.view = {static_cast<const std::byte*>(array_.buffers[1]) + first_ * size_of(type),
                    count_ * size_of(type)};
    for (std::size_t row = 0; has_nulls(array_) && row < count_; ++row) {
      if (is_null(array_, first_ + row)) cells.set_null(row);
    }
    return cells;
  }

  Cells dictionary() const {
    const Cells codes = viewed(CellKind::kNumber, number_type(format_).value());
    const ArrowArray& words = *array_.dictionary;
    std::vector<std::size_t> places(count_, SIZE_MAX);
    for (std::size_t row = 0; row < count_; ++row) {
      if (!codes.is_null(row)) places[row] = static_cast<std::size_t>(codes.number_at(row));
    }
    Cells cells = Cells().emptied(CellKind::kString);
    if (std::size_t width = 0; !is_string(type_.dictionary->format))
      return cells_of(*type_.dictionary, words, 0, words.length, owner_, width).select(places);
    for (const std::size_t place : places)
      place == SIZE_MAX ? cells.add_null()
                        : add_string(type_.dictionary->format, words, words.offset + place, cells);
    cells.is_category = true;
    return cells;
  }

  std::size_t list_start(std::size_t row) const {
    return format_ == "+l"   ? item<std::int32_t>(array_, 1, first_ + row)
           : format_ == "+L" ? item<std::int64_t>(array_, 1, first_ + row)
                             : (first_ + row) * parameter(format_, 0);
  }

  Cells lists(std::size_t& width) const {
    const auto length = [&](std::size_t row) {
      return is_null(array_, first_ + row) ? 0 : list_start(row + 1) - list_start(row);
    };
    bool are_even = true;
    for (std::size_t row = 0; row < count_; ++row) {
      if (width == 0) width = length(row);
      are_even = are_even && width != 0 && length(row) == width;
    }
    std::size_t none = 0;
    const std::size_t start = list_start(0);
    Cells values = cells_of(*type_.children[0], *array_.children[0], start,
                            list_start(count_) - start, owner_, none);
    Cells cells = values.emptied(values.kind, values.value_type);
    if (are_even && values.nulls.empty()) {
      cells = std::exchange(values, {});
      cells.rows = count_;
    }
    cells.is_list = true;
    cells.width = std::max<std::size_t>(width, 1);
    for (std::size_t row = cells.rows; row < count_; ++row) {
      if (length(row) != 0 && length(row) != width) {
        cells.faults[row] =
            diagnostic("the list has {} values, and the first had {}; {} can skip the column",
                       length(row), width, option(&ImportOptions::column_types));
      }
      width == 0 || length(row) != width ? cells.add_null()
                                         : add_list(values, list_start(row) - start, cells);
    }
    return cells;
  }

  static void add_list(const Cells& values, std::size_t first, Cells& cells) {
    const std::size_t size = size_of(cells.value_type);
    const std::size_t at = cells.owned.size();
    cells.owned.append(reinterpret_cast<const char*>(&values.bytes()[first * size]),
                       cells.row_bytes());
    for (std::size_t i = 0; i < cells.width; ++i) {
      if (values.is_null(first + i) &&
          !store_value(std::nanl(""), cells.value_type,
                       reinterpret_cast<std::byte*>(&cells.owned[at + i * size])))
        cells.faults[cells.rows] = "a list of integers has a null in it";
    }
    ++cells.rows;
  }

  const ArrowSchema& type_;
  std::string_view format_;
  const ArrowArray& array_;
  std::size_t first_;
  std::size_t count_;
  const std::shared_ptr<const void>& owner_;
};

}  // namespace

std::string_view unreadable_type(const ArrowSchema& type) {
  const std::string_view format = type.format;
  if (type.dictionary != nullptr) return unreadable_type(*type.dictionary);
  if (is_list(format)) {
    const ArrowSchema& values = *type.children[0];
    const bool of_numbers = values.dictionary == nullptr &&
                            (number_type(values.format) || values.format == std::string_view("b"));
    return of_numbers ? "" : "lists of other things than numbers";
  }
  if (format.starts_with("d:"))
    return parameter(format, 2, 128) <= 128 ? "" : "decimals of 256 bits";
  if (format.starts_with('+')) return "nested values";
  if (format.starts_with("ti")) return "intervals";
  const bool is_known = number_type(format) || is_string(format) || format == "b" ||
                        format == "n" || (format.size() >= 3 && format[0] == 't');
  return is_known ? "" : "values of an unknown type";
}

Cells cells_of(const ArrowSchema& type, const ArrowArray& array, std::size_t first,
               std::size_t count, const std::shared_ptr<const void>& owner,
               std::size_t& list_width) {
  return ArrayReader(type, array, first, count, owner).read(list_width);
}

}  // namespace edgeloam::storage
