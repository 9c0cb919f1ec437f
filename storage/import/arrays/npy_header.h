#pragma once

#include <edgeloam/schema.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace edgeloam::storage {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// Fills its argument, unless the input ends first, and returns how many bytes it got.
using ReadBytes = std::function<std::size_t(std::span<char>)>;

/// What precedes the values of an array that NumPy saved. Faults are kBadInput, and name the array.
struct NpyHeader {
  NpyHeader(std::string its_name, const ReadBytes& read);

  /// Empty for anything but integers, floats and booleans.
  std::optional<ValueType> value_type() const;
  bool big_endian() const { return type_code.starts_with('>'); }
  /// UINT64_MAX where that overflows.
  std::uint64_t value_bytes(ValueType type) const;
  /// Throws unless a file of this size holds the header and exactly its values.
  void check_size(std::uint64_t file_bytes, ValueType type) const;
  [[noreturn]] void refuse(const Diagnostic& cause) const;

  std::string name;
  std::string type_code;  ///< Such as "<i8".
  std::vector<std::uint64_t> shape;
  bool column_major = false;
  std::uint64_t bytes = 0;  ///< Its own length.
};

}  // namespace edgeloam::storage
