#include "storage/graph/schema_words.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"

namespace edgeloam {
namespace {

constexpr std::size_t kLeadingFields = 3;  // the action, the part and the name

std::string word_for(std::string field) {
  std::ranges::replace(field, '_', '-');
  return field == "value-type" ? "dtype" : field;
}

std::string as_word(const std::string& text) {
  if (!text.empty() && text.find_first_of(" \t\r\n\"#") == std::string::npos) return text;
  std::string word = "\"";
  for (const char letter : text) word.append(letter == '"' ? 2 : 1, letter);
  return word + '"';
}

std::int64_t integer_of(std::string_view text) {
  const std::optional<std::int64_t> number = storage::plain_integer(text);
  if (!number) fail(ErrorCode::kInvalidArgument, "{} is not a whole number", quote(text));
  return *number;
}

std::string text_of(const std::string& value) { return value; }
std::string text_of(int value) { return std::to_string(value); }
std::string text_of(detail::Chosen auto value) { return std::string(choice_of(value).names[0]); }
std::string text_of(std::optional<Missing> value) { return text_of(*value); }
std::string text_of(std::optional<ValueType> value) { return to_string(*value); }
std::string text_of(const std::vector<std::int64_t>& shape) {
  return fmt::to_string(fmt::join(shape, "x"));
}

void parse_value(std::string_view text, std::string& into) { into = text; }
void parse_value(std::string_view text, int& into) {
  into = static_cast<int>(std::clamp<std::int64_t>(integer_of(text), INT_MIN, INT_MAX));
}
template <detail::Chosen Enum>
void parse_value(std::string_view text, Enum& into) {
  into = detail::parse_choice<Enum>(std::string(text), "the setting");
}
void parse_value(std::string_view text, std::optional<Missing>& into) {
  parse_value(text, into.emplace());
}
void parse_value(std::string_view text, std::optional<ValueType>& into) {
  into = parse_value_type(text);
}
void parse_value(std::string_view text, std::vector<std::int64_t>& shape) {
  for (std::size_t at = 0, end = 0; end != text.npos; at = end + 1) {
    end = text.find('x', at);
    shape.push_back(integer_of(text.substr(at, end - at)));
  }
}

// Calls visit(word, member) for each field after the leading ones.
void for_each_option(auto& change, auto visit) {
  std::size_t place = 0;
  detail::for_each_field<SchemaChange>([&](auto field) {
    if (place++ >= kLeadingFields) visit(word_for(field.name), change.*field.kMember);
  });
}

}  // namespace

namespace storage {

std::string describe(const SchemaChange& change) {
  std::string text = fmt::format("{} {} {}", choice_of(change.action).names[0],
                                 choice_of(change.part).names[0], as_word(change.name));
  for_each_option(change, [&]<class T>(const std::string& word, const T& value) {
    if (value == T()) return;
    if constexpr (std::is_same_v<T, bool>) {
      text += ' ' + word;
    } else {
      text += ' ' + as_word(word + '=' + text_of(value));
    }
  });
  return text;
}

}  // namespace storage

SchemaChange parse_schema_change(std::span<const std::string_view> words) {
  if (words.size() < kLeadingFields) {
    fail(ErrorCode::kInvalidArgument,
         "expected an action, a part and a name, as in: add column amount dtype=int64");
  }
  SchemaChange change{
      .action = detail::parse_choice<SchemaAction>(std::string(words[0]), "the action"),
      .part = detail::parse_choice<SchemaPart>(std::string(words[1]), "the part"),
      .name = std::string(words[2])};
  for (const std::string_view given : words.subspan(kLeadingFields)) {
    std::vector<std::string> known;
    bool is_known = false;
    for_each_option(change, [&]<class T>(const std::string& word, T& value) {
      const std::string& form = known.emplace_back(std::is_same_v<T, bool> ? word : word + '=');
      if (std::is_same_v<T, bool> ? given != form : !given.starts_with(form)) return;
      if (value != T()) fail(ErrorCode::kInvalidArgument, "{} is given twice", form);
      is_known = true;
      if constexpr (std::is_same_v<T, bool>) {
        value = true;
      } else {
        parse_value(given.substr(form.size()), value);
      }
    });
    if (!is_known)
      fail(ErrorCode::kInvalidArgument, "{} is none of {}", quote(given), fmt::join(known, ", "));
  }
  return change;
}

}  // namespace edgeloam
