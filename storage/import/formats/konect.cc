#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/formats/readers.h"

namespace edgeloam::storage {
namespace {

// The words after the first line's "%", if it has one. Moves `text` on to the next line.
std::vector<std::string> konect_comment(std::string_view& text) {
  RowScanner rows(text, kBlanks, RowScanner::Comments::kKeep);
  try {
    if (!rows.next() || !rows.row_text().starts_with('%')) return {};
  } catch (const RowError&) {
    return {};
  }
  text = rows.rest();
  std::vector<std::string> words(rows.cells().begin(), rows.cells().end());
  words[0].erase(0, 1);
  std::erase(words, "");
  return words;
}

bool is_konect_banner(const std::vector<std::string>& words) {
  return (words.size() == 1 || words.size() == 2) &&
         (words[0] == "sym" || words[0] == "asym" || words[0] == "bip");
}

// The numbers of edges, of sources and of targets, which some files have on their second line.
std::optional<std::array<std::int64_t, 3>> konect_counts(const std::vector<std::string>& words) {
  std::array<std::int64_t, 3> counts{};
  if (words.size() != counts.size()) return std::nullopt;
  std::ranges::transform(words, counts.begin(),
                         [](auto& word) { return plain_integer(word).value_or(-1); });
  return std::ranges::min(counts) < 0 ? std::nullopt : std::optional(counts);
}

// One row may mix spaces and tabs, but tabs alone are parsed faster as such.
char konect_delimiter(BlockReader& reader) {
  reader.skip_comments();
  return reader.peek().find(' ') == std::string_view::npos ? '\t' : kBlanks;
}

}  // namespace

bool has_konect_banner(std::string_view text) { return is_konect_banner(konect_comment(text)); }

void read_konect(BlockReader& reader, EdgeFile file, const Reading& reading) {
  std::string_view text = reader.peek();
  const std::vector<std::string> banner = konect_comment(text);
  if (!is_konect_banner(banner))
    reader.fail_at(1, R"(expected KONECT's "% sym", "% asym" or "% bip")");
  const auto counts = konect_counts(konect_comment(text));
  if (counts && std::max((*counts)[1], (*counts)[2]) > kMostDeclared)
    reader.fail_at(2, fmt::format("it declares more vertices than the limit of {}", kMostDeclared));
  if (banner[0] == "bip" && file.source_type.empty()) {
    file.source_type = "left";
    file.target_type = "right";
  } else if (banner[0] == "bip" && file.source_type == file.target_type) {
    fail(ErrorCode::kInvalidArgument,
         "{} is bipartite, and each side counts from 1, so it needs two vertex types",
         reader.name());
  }

  ImportOptions told = reading.options;
  told.format = FileFormat::kEdgeList;
  told.header = told.header.value_or(false);
  told.undirected = reading.mirrors(banner[0] == "sym");
  if (!told.delimiter) told.delimiter = konect_delimiter(reader);
  if (banner.back() == "dynamic") {
    fail(ErrorCode::kBadInput,
         "{}, line 1: a dynamic network's rows also remove edges: apply them as edits, or delete "
         "this line to take each row as an edge",
         reader.name());
  }
  ParsedInput& input = reading.input;
  const std::uint64_t rows = reading.parse(reader, file, told);
  if (!counts) return;
  const auto [edges, sources, targets] = *counts;
  check_declared_count(reader.name(), "edges", rows, edges, "line 2");
  input.declare_range(input.vertex_type(file.source_type), 1, sources + 1);
  input.declare_range(input.vertex_type(file.target_type), 1, targets + 1);
}

}  // namespace edgeloam::storage
