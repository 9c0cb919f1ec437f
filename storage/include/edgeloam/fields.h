// Each struct of options or results lists its fields below its definition, and each enum that a
// caller may choose from lists its names. The service's codec, the Python package and the names of
// options in messages are all derived from these lists. A list that lacks a field, or has one too
// many, does not compile. None of this is for applications.
#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#define EDGELOAM_FIELDS(Type, ...)                                            \
  constexpr const char* name_of(detail::Tag<Type>) { return #Type; }          \
  template <class Struct = Type>                                              \
  constexpr auto fields_of(detail::Tag<Type>) {                               \
    return std::tuple{EDGELOAM_EACH(EDGELOAM_FIELD, Struct, __VA_ARGS__)};    \
  }                                                                           \
  inline void list_every_field_in_edgeloam_fields(const Type& whole_struct) { \
    [[maybe_unused]] const auto& [__VA_ARGS__] = whole_struct;                \
  }

/// Each is (enumerator, "name") or (enumerator, "name", "other name"). The values count from 0.
#define EDGELOAM_CHOICES(Type, ...)                                    \
  constexpr const char* name_of(detail::Tag<Type>) { return #Type; }   \
  constexpr detail::Choice choice_of(Type value) {                     \
    using enum Type;                                                   \
    switch (value) { EDGELOAM_EACH(EDGELOAM_CASE, Type, __VA_ARGS__) } \
    return {};                                                         \
  }

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are names
#define EDGELOAM_FIELD(Type, name)                            \
  detail::field<&Type::name>(                                 \
      #name, [](auto& other) -> auto& { return other.name; }, \
      [](auto& flags, bool now) {                             \
        const bool was = flags.name;                          \
        flags.name = now;                                     \
        return was;                                           \
      }),
#define EDGELOAM_CASE(Type, choice) EDGELOAM_CASE_OF choice
#define EDGELOAM_CASE_OF(value, ...) \
  case value:                        \
    return {#value, {__VA_ARGS__}};
// NOLINTEND(bugprone-macro-parentheses)

// Applies a macro to each of up to 64 items. Each rescan lets the recursion take one more step.
#define EDGELOAM_EACH(...) EDGELOAM_SCAN_64(EDGELOAM_STEP(__VA_ARGS__))
#define EDGELOAM_STEP(apply, Type, first, ...) \
  apply(Type, first) __VA_OPT__(EDGELOAM_NEXT EDGELOAM_CALL(apply, Type, __VA_ARGS__))
#define EDGELOAM_NEXT() EDGELOAM_STEP
#define EDGELOAM_CALL ()
#define EDGELOAM_SCAN_64(...) \
  EDGELOAM_SCAN_16(EDGELOAM_SCAN_16(EDGELOAM_SCAN_16(EDGELOAM_SCAN_16(__VA_ARGS__))))
#define EDGELOAM_SCAN_16(...) \
  EDGELOAM_SCAN_4(EDGELOAM_SCAN_4(EDGELOAM_SCAN_4(EDGELOAM_SCAN_4(__VA_ARGS__))))
#define EDGELOAM_SCAN_4(...) EDGELOAM_SCAN(EDGELOAM_SCAN(EDGELOAM_SCAN(EDGELOAM_SCAN(__VA_ARGS__))))
#define EDGELOAM_SCAN(...) __VA_ARGS__

namespace edgeloam::detail {

template <class T>
struct Tag {};

template <class T>
concept Listed = std::is_class_v<T> && requires { name_of(Tag<T>()); };

template <auto kItsMember, class Namesake, class Exchange>
struct Field {
  static constexpr auto kMember = kItsMember;
  const char* name;
  Namesake namesake;  ///< Gives the field of this name in any other struct.
  Exchange exchange;  ///< Sets the bit field of this name, and returns what it was.
};

template <auto kMember>
constexpr auto field(const char* name, auto namesake, auto exchange) {
  return Field<kMember, decltype(namesake), decltype(exchange)>{name, namesake, exchange};
}

template <Listed Struct>
void for_each_field(auto visit) {
  std::apply([&](auto... fields) { (visit(fields), ...); }, fields_of(Tag<Struct>()));
}

struct Choice {
  std::string_view enumerator{};
  std::string_view names[2]{};
};

template <class T>
concept Chosen = std::is_enum_v<T> && requires(T value) { choice_of(value); };

template <Chosen Enum>
std::vector<std::pair<std::string, Enum>> choices_by_name() {
  std::vector<std::pair<std::string, Enum>> all;
  for (int i = 0; !choice_of(static_cast<Enum>(i)).enumerator.empty(); ++i) {
    for (const std::string_view name : choice_of(static_cast<Enum>(i)).names)
      if (!name.empty()) all.emplace_back(name, static_cast<Enum>(i));
  }
  return all;
}

}  // namespace edgeloam::detail
