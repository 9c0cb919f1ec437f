#pragma once

#include <edgeloam/types.h>

#include <cstdio>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>

namespace edgeloam::cli {

/// Buffered bytes for standard output ("-") or a file. A file takes its name only in finish(), so a
/// failed command leaves neither half a file nor a lost one.
class Output {
 public:
  /// A name with the extension of a binary format is refused, unless that is `format`.
  explicit Output(std::filesystem::path path = "-", std::string_view format = {});
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  Output& text(std::string_view text) {
    buffer_ += text;
    if (buffer_.size() >= kFlushBytes) flush();
    return *this;
  }
  Output& integer(std::int64_t value);
  /// In CSV's quotes where import would otherwise read it as something else. The delimiter is
  /// a comma, a tab, or a line feed for an id on a line of its own.
  Output& cell(const Id& id, char delimiter);
  Output& json(const nlohmann::ordered_json& document);

  void finish();

 private:
  static constexpr std::size_t kFlushBytes = 1 << 18;

  void flush();
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path partial_;  // empty where the path is written directly
  std::FILE* file_ = stdout;
  std::string buffer_;
};

/// Prints a command's whole result.
void print(std::string_view text);
/// For a change that has been made: failing to print it is no failure, or a script would redo it.
void print_summary(bool as_json, std::string_view text, const nlohmann::ordered_json& fields);
void print_json(const nlohmann::ordered_json& document);
/// As strings, since JSON's readers round large integers.
nlohmann::ordered_json ids_json(std::span<const Id> ids);

/// The numbers and texts among a result's fields, by name.
template <class Result, class Json = nlohmann::ordered_json>
Json json_of(const Result& result) {
  Json json;
  detail::for_each_field<Result>([&](auto field) {
    const auto& value = result.*field.kMember;
    using Value = std::remove_cvref_t<decltype(value)>;
    if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>)
      json[field.name] = value;
  });
  return json;
}

/// In lower case.
std::string extension_of(const std::filesystem::path& path);

/// The id as Output::cell() writes it.
std::string cell_text(const Id& id, char delimiter);
std::string in_quotes(std::string_view text);
/// With control characters spelled out, so that a terminal shows them and does not obey them.
std::string printable(std::string_view text);

}  // namespace edgeloam::cli
