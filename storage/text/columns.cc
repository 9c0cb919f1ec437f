#include "storage/text/columns.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/values.h"

namespace edgeloam::storage {
namespace {

// Compared in lower case, with only letters and digits kept, and less a suffix such as "node_id".
// Single letters are left out: "u,v" is as likely an edge.
constexpr std::array<std::string_view, 7> kSourceNames{"source", "src",    "from",  "head",
                                                       "start",  "origin", "sender"};
constexpr std::array<std::string_view, 11> kTargetNames{"target", "tgt",         "trg",      "dst",
                                                        "dest",   "destination", "to",       "tail",
                                                        "end",    "receiver",    "recipient"};
constexpr std::array<std::string_view, 5> kNameSuffixes{"id", "index", "name", "node", "vertex"};

bool has_name(const std::string& cell, std::span<const std::string_view> names) {
  std::string stem = simplified(cell);
  for (const std::string_view suffix : kNameSuffixes) {
    if (stem.ends_with(suffix)) stem.resize(stem.size() - suffix.size());
  }
  return std::ranges::find(names, stem) != names.end();
}

}  // namespace

std::optional<Columns> usual_columns(std::span<const std::string> row, std::size_t first) {
  for (const Columns& pair : {Columns(first, first + 1), Columns(first + 1, first)}) {
    if (row.size() > first + 1 && has_name(row[pair.first], kSourceNames) &&
        has_name(row[pair.second], kTargetNames))
      return pair;
  }
  const auto column_of = [&](std::span<const std::string_view> names) -> std::size_t {
    return std::ranges::find_if(row, [&](auto& cell) { return has_name(cell, names); }) -
           row.begin();
  };
  const Columns pair(column_of(std::span(kSourceNames).first(2)),
                     column_of(std::span(kTargetNames).first(4)));
  if (std::max(pair.first, pair.second) == row.size()) return std::nullopt;
  return pair;
}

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

std::vector<std::string> first_cells(std::string_view text, char delimiter) {
  RowScanner rows(text, delimiter);
  try {
    if (rows.next()) return {rows.cells().begin(), rows.cells().end()};
  } catch (const RowError&) {  // NOLINT(bugprone-empty-catch): whoever reads the row reports it
  }
  return {""};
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

bool names_row_numbers(std::string_view name) {
  return name.empty() || name.starts_with("Unnamed: ") || name.starts_with("__index_level_");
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

float parse_weight(std::string_view cell, const RowScanner& row, std::size_t column,
                   bool decimal_comma) {
  const std::optional<Number> weight = parse_number(cell, decimal_comma);
  const std::string_view fault = weight ? weight_fault(*weight) : "is not a number";
  if (!fault.empty()) row.fail(column, fmt::format("the weight {} {}", quote(cell), fault));
  return std::abs(static_cast<float>(*weight));  // -0 is 0
}

}  // namespace edgeloam::storage
