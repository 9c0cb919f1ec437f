// Tells a graph file's format by how it starts.
#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/formats/readers.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

std::string_view past_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kSpaces), text.size()));
}

// Passes the lines that start in one of these ways.
std::string_view past_lines(std::string_view text, std::initializer_list<std::string_view> starts) {
  while (std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); }))
    text = past_spaces(text.substr(std::min(text.find_first_of("\r\n"), text.size())));
  return text;
}

bool is_json(std::string_view text, const std::string& extension) {
  if (extension == "json" || extension == "jsonl" || extension == "ndjson") return true;
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  const std::string_view next = past_spaces(text.substr(1)).substr(0, 1);
  return next == "\"" || (text[0] == '[' && (next == "{" || next == "["));
}

bool is_gml(std::string_view text) {
  text = past_lines(text, {"#", "Creator", "Version"});
  return text.starts_with("graph") && past_spaces(text.substr(5)).starts_with('[');
}

bool is_dimacs(std::string_view text) {
  const std::vector<std::string> cells =
      first_cells(past_lines(text, {"c ", "c\t", "c\r", "c\n"}), kBlanks);
  return cells.size() == 4 && cells[0] == "p" && !parse_number(cells[1]) &&
         plain_integer(cells[2]) && plain_integer(cells[3]);
}

}  // namespace

FileFormat graph_format_of(BlockReader& reader) {
  using enum FileFormat;
  std::string_view text = reader.peek_bytes().substr(0, 1 << 16);
  text = past_spaces(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  const std::string extension = simplified(without_compression(reader.name()).extension().string());
  const auto has = [&](std::string_view part) { return text.find(part) != text.npos; };
  if (text.starts_with('<') && (has("<graphml") || has("<gexf")))
    return text.find("<graphml") < text.find("<gexf") ? kGraphMl : kGexf;
  if (text.starts_with("<?xml") || text.starts_with("<!") || text.starts_with("<html"))
    fail(ErrorCode::kBadInput, "{} is XML or HTML, but neither GraphML nor GEXF", reader.name());
  if (is_json(text, extension)) return kJson;
  if (is_gml(text)) return kGml;
  const std::string_view pajek = past_lines(text, {"%", "#"});
  if (pajek.starts_with('*') &&
      (simplified(pajek.substr(0, 9)) == "vertices" || simplified(pajek.substr(0, 8)) == "network"))
    return kPajek;
  if (is_dimacs(text)) return kDimacs;
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if ((line.starts_with("digraph") || line.starts_with("graph ") || line.starts_with("strict ")) &&
      line.find('{') != line.npos)
    fail(ErrorCode::kBadInput, "{} is Graphviz's DOT, which is not read: save the graph as GraphML",
         reader.name());
  return extension == "adjlist"                                                  ? kAdjacencyList
         : extension == "graph" || extension == "mgraph" || extension == "metis" ? kMetis
                                                                                 : kAuto;
}

}  // namespace edgeloam::storage
