// NetworkX's edge lists, whose rows end in a dictionary as Python prints it.
#include "storage/base/fail.h"
#include "storage/import/formats/graph_builder.h"
#include "storage/import/formats/readers.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

// Passes the text up to the first of `stops` that is outside quotes and brackets, and returns it.
std::string_view take_until(std::string_view& text, std::string_view stops) {
  char quote = 0;
  int depth = 0;
  std::size_t end = 0;
  for (; end < text.size() && (quote != 0 || depth > 0 || stops.find(text[end]) == stops.npos);
       ++end) {
    const char letter = text[end];
    if (quote != 0) {
      quote = letter == quote ? '\0' : quote;
      end += letter == '\\' ? 1 : 0;
    } else {
      quote = letter == '\'' || letter == '"' ? letter : '\0';
      depth += std::ranges::count(std::string_view("([{"), letter) -
               std::ranges::count(std::string_view(")]}"), letter);
    }
  }
  std::string_view taken = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  taken.remove_prefix(std::min(taken.find_first_not_of(' '), taken.size()));
  return taken.substr(0, taken.find_last_not_of(' ') + 1);
}

bool is_literal(std::string_view text) {
  return text.size() > 1 && (text[0] == '\'' || text[0] == '"') && text.back() == text[0];
}

std::string literal_text(std::string_view literal) {
  if (!is_literal(literal)) return std::string(literal);
  std::string text;
  for (std::size_t at = 1; at + 1 < literal.size(); ++at) {
    const std::size_t escape =
        literal[at] == '\\' ? std::string_view("\\'\"nt").find(literal[at + 1]) : text.npos;
    text += escape != text.npos ? "\\'\"\n\t"[escape] : literal[at];
    at += escape != text.npos ? 1 : 0;
  }
  return text;
}

void add_python_value(const std::string& name, std::string_view value, Attributes& into) {
  if (value.starts_with("np.") && value.ends_with(')') &&
      value.find('(') != value.npos) {  // as NumPy prints a number
    value.remove_suffix(1);
    value.remove_prefix(value.find('(') + 1);
  }
  if (value.starts_with('[') && value.find('[', 1) == value.npos) {
    value.remove_prefix(1);
    for (int i = 0; value.size() > 1; ++i)
      add_python_value(fmt::format("{}_{}", name, i), take_until(value, ",]"), into);
    return;
  }
  into.push_back({name, literal_text(value), is_literal(value)});
}

}  // namespace

bool has_edge_attributes(std::string_view text) {
  // With a header, the dictionary is a column of its own.
  if (first_cells(text, find_delimiter(text)).size() > 2 &&
      !starts_with_attributes(first_cells(text, find_delimiter(text)).back()))
    return false;
  for (const std::string_view start : {"{'", "{\""}) {
    const std::size_t at = text.find(start);
    if (at == text.npos) continue;
    const std::string_view line = text.substr(text.find_last_of("\r\n", at) + 1);
    const std::vector<std::string> cells = first_cells(line, find_delimiter(line));
    const bool is_bare = at > 0 && text[at - 1] != '"';
    if (is_bare && cells.size() == 3 && cells[2].starts_with(start)) return true;
  }
  return false;
}

void read_edges_with_attributes(BlockReader& reader, const EdgeFile& file, const Reading& reading) {
  GraphBuilder builder(reader, file, reading);
  reader.skip_comments();
  const char delimiter = reading.options.delimiter.value_or(find_delimiter(reader.peek()));
  const auto read_row = [&](const RowScanner& row, std::uint64_t line) {
    std::string_view rest = row.cell(2);
    if (row.cells().size() < 2 || row.cells().size() > 3 ||
        !(rest.empty() || (rest.starts_with('{') && rest.ends_with('}')))) {
      row.fail(
          fmt::format("expected two ids and a dictionary, found {}; an id with a space needs a "
                      "file with tabs or commas",
                      quote(row.row_text())));
    }
    Attributes attributes;
    for (rest.remove_prefix(rest.empty() ? 0 : 1); rest.size() > 1;) {
      const std::string name = literal_text(take_until(rest, ":"));
      add_python_value(name, take_until(rest, ",}"), attributes);
    }
    builder.add_edge(row.cell(0), row.cell(1), false, attributes, line);
  };
  reader.for_each_row(delimiter, RowScanner::Comments::kSkip, read_row,
                      reading.skipper("", /*is_vertex=*/false));
  builder.finish();
}

}  // namespace edgeloam::storage
