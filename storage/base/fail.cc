#include "storage/base/fail.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8.h>

#include <array>
#include <cmath>

namespace edgeloam {

Diagnostic detail::compose(fmt::string_view format, fmt::format_args arguments,
                           std::initializer_list<const Diagnostic*> parts) {
  Diagnostic whole = fmt::vformat(format, arguments);
  const std::string_view text(format.data(), format.size());
  std::size_t next = 0;
  for (const Diagnostic* part : parts) {
    std::size_t brace = text.find('{', next);
    while (brace != text.npos && text.substr(brace).starts_with("{{"))
      brace = text.find('{', brace + 2);
    next = brace + 1;
    if (part == nullptr) continue;
    for (const OptionMention& named : part->options)
      whole.options.emplace_back(named).at += fmt::vformat(text.substr(0, brace), arguments).size();
  }
  return whole;
}

Diagnostic option_named(std::string_view field, std::string_view value,
                        std::string_view value_in_cpp) {
  Diagnostic text =
      value.empty() ? fmt::format("`{}`", field) : fmt::format("`{} = {}`", field, value_in_cpp);
  text.options = {{.field = std::string(field), .value = std::string(value), .size = text.size()}};
  return text;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kShown = 60;
  const std::string shown(text.substr(0, kShown));
#if FMT_VERSION >= 90000
  std::string quoted = fmt::format("{:?}", shown);
#else  // it escapes only the items of a range, and crashes on some that are not UTF-8
  std::string quoted = fmt::format("{}", std::array{utf8::replace_invalid(shown)});
  quoted = quoted.substr(1, quoted.size() - 2);
#endif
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
