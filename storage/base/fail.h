#pragma once

#include <edgeloam/error.h>
#include <fmt/format.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace edgeloam {

namespace detail {

inline const Diagnostic* if_diagnostic(const Diagnostic* argument) { return argument; }
inline const Diagnostic* if_diagnostic(const volatile void* /*argument*/) { return nullptr; }

Diagnostic compose(fmt::string_view format, fmt::format_args arguments,
                   std::initializer_list<const Diagnostic*> parts);

}  // namespace detail

/// As option(), for the field of a struct in a higher layer.
Diagnostic option_named(std::string_view field, std::string_view value = {},
                        std::string_view value_in_cpp = {});

/// As fmt::format, but it keeps the options that its arguments name, which a copy to a plain string
/// would lose. With such arguments, the format must take them all in order.
template <class... Args>
Diagnostic diagnostic(fmt::format_string<Args...> format, Args&&... args) {
  if constexpr ((std::is_same_v<std::remove_cvref_t<Args>, Diagnostic> || ...)) {
#if FMT_VERSION >= 100000
    const fmt::string_view text = format.get();
#else
    const fmt::string_view text = format;
#endif
    return detail::compose(text, fmt::make_format_args(args...), {detail::if_diagnostic(&args)...});
  } else {  // The modules for Arrow and XRT use this, and do not link fail.cc.
    return fmt::format(format, std::forward<Args>(args)...);
  }
}

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(code, diagnostic(message, std::forward<Args>(args)...));
}

/// Names an option in a message, perhaps with the value to give it. Each front end then spells it
/// in its own way, so no message may hold a flag or a keyword.
template <class Struct, class T, class Value = const char*>
Diagnostic option(T Struct::* member, Value value = "") {
  const char* name = "";
  detail::for_each_field<Struct>([&](auto field) {
    if constexpr (std::is_same_v<decltype(field.kMember), T Struct::* const>)
      name = field.kMember == member ? field.name : name;
  });
  if constexpr (std::is_enum_v<Value>) {
    const detail::Choice choice = choice_of(value);
    return option_named(name, choice.names[0],
                        fmt::format("{}::{}", name_of(detail::Tag<Value>()), choice.enumerator));
  } else {
    const std::string text = fmt::format("{}", value);
    return option_named(name, text, std::is_same_v<Value, bool> ? text : '"' + text + '"');
  }
}

/// Users' text for a message: in quotes, on one line, and cut short where it is long.
std::string quote(std::string_view text);

/// Such as "1.5 GiB", rounded up so that a budget of that size is enough.
std::string format_bytes(std::uint64_t bytes);

}  // namespace edgeloam
