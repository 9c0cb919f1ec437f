// What the text of one cell stands for. Edges, vertices, columns and edits are all typed by these.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/graph/gap.h"

namespace edgeloam::storage {

enum class TextKind { kUnknown, kNumber, kBoolean, kTime, kWord };

/// Digits that a number would lose, as in 007, make a word.
TextKind kind_of_text(std::string_view cell, bool decimal_comma);
/// Such as 1/31/2024 or 31.01.2024, perhaps with a time.
bool is_local_date(std::string_view cell);
/// Also yes and no, t and f, and 1 and 0, which only a column that is known to be boolean takes so.
std::optional<bool> parse_boolean(std::string_view cell);
/// The integer that a writer of floats meant by 20.0 or 2e+01, if no float could have rounded it.
std::optional<std::int64_t> whole_decimal(std::string_view cell);

/// Floats hold every integer below this.
inline constexpr double kExactInDouble = 0x1p53;
inline constexpr double kExactInFloat = 0x1p24;

}  // namespace edgeloam::storage
