#include "storage/text/columns.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "storage/base/fail.h"
#include "storage/graph/id_text.h"
#include "storage/graph/values.h"

namespace edgeloam::storage {

char find_delimiter(std::string_view text) {
  std::string bare;  // the first row, with no quoted text and no attributes
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool starts_cell =
        bare.empty() || std::string_view("\t;, \"").find(bare.back()) != std::string_view::npos;
    if (!quoted && (c == '\r' || c == '\n' || (at > 0 && starts_with_attributes(text.substr(at)))))
      break;
    if (c == '"' && (quoted || starts_cell)) quoted = !quoted;
    if (!quoted || c == '"') bare += c;
  }
  bare.erase(bare.find_last_not_of(" \t") + 1);
  bare.erase(0, bare.find_first_not_of(" \t"));
  for (const char delimiter : {'\t', ';', ','}) {
    if (bare.find(delimiter) != std::string::npos) return delimiter;
  }
  return kBlanks;
}

std::optional<char> skip_separator_line(BlockReader& reader) {
  RowScanner lines(reader.peek(), kWholeLine);
  if (!reader.peek().starts_with("sep=") || !lines.next() || lines.row_text().size() != 5)
    return std::nullopt;
  const char delimiter = lines.row_text().back();
  reader.skip(lines.complete_bytes(), 1);
  return delimiter;
}

std::string describe_delimiter(char delimiter) {
  switch (delimiter) {
    case kBlanks:
      return "spaces";
    case '\t':
      return "tabs";
    case ',':
      return "commas";
    case ';':
      return "semicolons";
    default:
      return quote({&delimiter, 1});
  }
}

std::string simplified(std::string_view name) {
  std::string simple;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0 || c >= 0x80) simple += static_cast<char>(std::tolower(c));
  }
  return simple;
}

bool is_column_name(const std::string& choice) { return !choice.empty() && !plain_integer(choice); }

std::optional<std::size_t> chosen_column(const std::string& choice,
                                         std::span<const std::string> header) {
  if (const auto number = plain_integer(choice)) {
    if (*number < 1) fail(ErrorCode::kInvalidArgument, "columns count from 1, not {}", *number);
    return *number - 1;
  }
  auto found = std::ranges::find(header, choice);
  if (found == header.end()) found = std::ranges::find(header, simplified(choice), simplified);
  return found != header.end() ? std::optional(found - header.begin()) : std::nullopt;
}

float parse_weight(std::string_view cell, const RowScanner& row, bool decimal_comma) {
  const std::optional<Number> weight = parse_number(cell, decimal_comma);
  const std::string_view fault = weight ? weight_fault(*weight) : "is not a number";
  if (!fault.empty()) row.fail(fmt::format("the weight {} {}", quote(cell), fault));
  return std::abs(static_cast<float>(*weight));  // -0 is 0
}

}  // namespace edgeloam::storage
