#pragma once

#include <edgeloam/error.h>
#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace edgeloam {

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(code, fmt::format(message, std::forward<Args>(args)...));
}

/// Users' text for a message: in quotes, on one line, and cut short where it is long.
std::string quote(std::string_view text);

/// Such as "1.5 GiB", rounded up so that a budget of that size is enough.
std::string format_bytes(std::uint64_t bytes);

}  // namespace edgeloam
