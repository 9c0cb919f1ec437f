#include <algorithm>
#include <vector>

#include "storage/base/fail.h"
#include "storage/graph/values.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

struct HeadLine {
  std::vector<std::string> cells(char by) const { return first_cells(text, by); }
  std::size_t width(char by) const { return cells(by).size(); }
  bool starts_with_numbers() const {
    const std::vector<std::string> own = cells(delimiter);
    return parse_number(own[0]) && (own.size() == 1 || parse_number(own[1]));
  }
  // Prose has a space after its commas.
  bool is_packed_row() const {
    return delimiter != kBlanks && width(delimiter) > 1 && text.find(' ') == std::string_view::npos;
  }

  std::string_view text;
  char delimiter;
  std::size_t offset;
  std::uint64_t number;
};

std::vector<HeadLine> head_lines(std::string_view text, std::optional<char> delimiter) {
  constexpr std::size_t kLongestTitle = 10;
  std::vector<HeadLine> head;
  for (RowScanner lines(text, kWholeLine); head.size() <= kLongestTitle;) {
    try {
      if (!lines.next()) break;
    } catch (const RowError&) {
      lines.pass_bad_row();  // its first cell is quoted
    }
    head.push_back({.text = lines.row_text(),
                    .delimiter = delimiter.value_or(find_delimiter(lines.row_text())),
                    .offset = lines.row_offset(),
                    .number = lines.row_line()});
    if (std::ranges::count(lines.row_text(), '"') % 2 != 0) break;  // what follows may be in a cell
  }
  return head;
}

// The first line that a separator splits, if the next is like it and none before is numbers.
const HeadLine* first_separated(std::span<const HeadLine> lines) {
  for (const HeadLine& line : lines) {
    if (line.delimiter != kBlanks && line.width(line.delimiter) > 1)
      return &line != &lines.back() && (&line + 1)->width(line.delimiter) > 1 ? &line : nullptr;
    if (line.starts_with_numbers() || line.text.find('"') != std::string_view::npos) break;
  }
  return nullptr;
}

}  // namespace

void skip_title(BlockReader& reader, std::optional<char> delimiter, const HeaderTest& is_header,
                const NoticeHandler& on_notice) {
  const std::vector<HeadLine> lines = head_lines(reader.peek(), delimiter);
  const auto header = std::ranges::find_if(
      lines, [&](const HeadLine& line) { return is_header(line.cells(line.delimiter)); });
  const HeadLine* first = header != lines.end() ? &*header : first_separated(lines);
  if (first == nullptr || first == lines.data()) return;

  const auto could_be_row = [&](const HeadLine& line) {
    const bool splits_alike = header == lines.end() && !delimiter && first->width(kBlanks) > 1 &&
                              line.width(kBlanks) == first->width(kBlanks);
    return splits_alike || line.width(first->delimiter) == first->width(first->delimiter) ||
           line.is_packed_row() || (line.starts_with_numbers() && line.width(line.delimiter) > 1);
  };
  const std::uint64_t number = reader.lines_skipped() + first->number + 1;
  if (std::any_of(lines.data(), first, could_be_row)) {
    reader.fail_at(number, diagnostic("{} looks like {}, but what is above it could be rows: "
                                      "start a title's lines with #, or pass {}",
                                      quote(first->text),
                                      header != lines.end() ? "a header" : "a table's start",
                                      option(&ImportOptions::header, false)));
  }
  if (on_notice)
    on_notice(fmt::format("{}: took what is above this line for a title", reader.place(number)));
  reader.skip(first->offset, first->number);
}

}  // namespace edgeloam::storage
