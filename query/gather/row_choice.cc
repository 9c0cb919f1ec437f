#include "query/gather/row_choice.h"

#include <array>

#include "storage/base/arithmetic.h"

namespace edgeloam::query {

RowChoice::RowChoice(std::span<const std::uint8_t> uses, std::uint32_t capacity)
    : words_(divide_up<std::size_t>(uses.size(), 64)) {
  std::array<std::uint64_t, 256> rows_with{};
  for (const std::uint8_t count : uses) ++rows_with.at(count);
  std::size_t least = rows_with.size() - 1;
  std::uint64_t ties = capacity;  // the room for those with the least uses that are taken
  for (; least > 0 && rows_with.at(least) <= ties; --least) ties -= rows_with.at(least);
  for (std::size_t row = 0; row < uses.size(); ++row) {
    if (row % 64 == 0) words_[row / 64].first_slot = size_;
    if (uses[row] < least || (uses[row] == least && ties == 0)) continue;
    ties -= uses[row] == least ? 1 : 0;
    words_[row / 64].bits |= std::uint64_t{1} << row % 64;
    ++size_;
  }
}

}  // namespace edgeloam::query
