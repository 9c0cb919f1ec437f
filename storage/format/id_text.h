#pragma once

#include <edgeloam/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace edgeloam::storage {

inline constexpr std::size_t kMaxIdBytes = std::size_t{64} << 10;

/// The value of an id that is a plain decimal integer: one that prints back as the same text.
std::optional<std::int64_t> plain_integer(std::string_view text);

/// The integer, if the id is the text of a plain one.
Id canonical(Id id);

/// The value of any decimal number, with a fraction or an exponent too.
std::optional<double> decimal_value(std::string_view text);

/// Why the text cannot be an id, or empty if it can.
std::string_view id_fault(std::string_view text);

}  // namespace edgeloam::storage
