// The numbers in a column's rows: reading them from text, and changing their type.
#pragma once

#include <edgeloam/schema.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace edgeloam::storage {

/// Holds every value of every type exactly.
using Number = long double;

inline bool is_integer(ValueType type) { return type < ValueType::kBfloat16; }

/// Any decimal number, "nan" and "inf" too. With `decimal_comma`, "1,5" is one as well.
std::optional<Number> parse_number(std::string_view text, bool decimal_comma = false);

Number load_value(ValueType type, const std::byte* from);
/// False where an integer type lacks the value, or a finite one would become infinite.
bool store_value(Number value, ValueType type, std::byte* into);
/// Throws kInvalidArgument for such a value. Requires room for as many values as `from` has.
void convert_values(ValueType from_type, std::span<const std::byte> from, ValueType type,
                    std::byte* into);

/// Why the number cannot be an edge's weight, or empty if it can.
std::string_view weight_fault(Number weight);

inline bool is_number(std::string_view cell) {
  return parse_number(cell, /*decimal_comma=*/true).has_value();
}

}  // namespace edgeloam::storage
