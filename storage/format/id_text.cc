#include "storage/format/id_text.h"

#include <utf8.h>

#include <charconv>

namespace edgeloam {

std::string to_string(const Id& id) {
  const auto* integer = std::get_if<std::int64_t>(&id);
  return integer != nullptr ? std::to_string(*integer) : std::get<std::string>(id);
}

namespace storage {

std::optional<std::int64_t> plain_integer(std::string_view text) {
  if ((text.starts_with('0') && text != "0") || text.starts_with("-0")) return std::nullopt;
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

Id canonical(Id id) {
  const auto* text = std::get_if<std::string>(&id);
  if (const auto value = text != nullptr ? plain_integer(*text) : std::nullopt) return *value;
  return id;
}

std::optional<double> decimal_value(std::string_view text) {
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

std::string_view id_fault(std::string_view text) {
  if (text.empty()) return "is empty";
  if (text.size() > kMaxIdBytes) return "is longer than the limit of 64 KiB";
  if (!utf8::is_valid(text.begin(), text.end())) return "is not UTF-8 text";
  return {};
}

}  // namespace storage
}  // namespace edgeloam
