#include "storage/base/fail.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace edgeloam {

std::string quote(std::string_view text) {
  constexpr std::size_t kShown = 60;
  std::string quoted = fmt::format("{:?}", text.substr(0, kShown));
  if (text.size() > kShown) quoted += "...";
  return quoted;
}

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (std::uint64_t whole = bytes; whole >= 1024; whole /= 1024, ++unit) amount /= 1024;
  return fmt::format("{:g} {}", std::ceil(amount * 10) / 10, kUnits.at(unit));
}

}  // namespace edgeloam
