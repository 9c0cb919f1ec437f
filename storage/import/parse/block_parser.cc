#include "storage/import/parse/block_parser.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/schema.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

// Reads a plain integer that is its own key. On false, `at` is of no further use.
[[gnu::always_inline]] inline bool read_small_integer(const char*& at, const char* end,
                                                      std::uint32_t& value) {
  // Up to eight digits are read as one word, since a loop's end would often be mispredicted.
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  if (std::uint64_t word = 0; end - at >= 8) {
    std::memcpy(&word, at, sizeof word);
    word ^= '0' * kEachByte;
    const int digits = std::countr_zero((word | (word + 6 * kEachByte)) & 0xF0 * kEachByte) / 8;
    if (digits == 0 || (*at == '0' && digits > 1)) return false;
    if (digits < 8 || at[8] < '0' || at[8] > '9') {
      word <<= 64 - 8 * digits;
      word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
      word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
      value = static_cast<std::uint32_t>(word * 10000 + (word >> 32));
      at += digits;
      return true;
    }
  }
  const char* start = at;
  value = 0;
  for (unsigned digit = 0; (digit = static_cast<unsigned char>(*at) - '0') < 10; ++at) {
    value = value * 10 + digit;
  }
  const auto digits = at - start;
  return digits >= 1 && digits <= 9 && (*start != '0' || digits == 1) &&
         value < IdKeys::kFirstInterned;
}

bool starts_number(char c) { return (c >= '0' && c <= '9') || c == '-' || c == '+' || c == '.'; }

class BlockParser {
 public:
  BlockParser(std::string_view text, const BlockRules& rules, IdKeys& sources, IdKeys& targets,
              ParsedRows& parsed)
      : rows_(text, rules.layout.delimiter),
        rules_(rules),
        layout_(rules.layout),
        sources_(sources),
        targets_(targets),
        parsed_(parsed),
        edges_(parsed.block.edges),
        cells_needed_(std::max(layout_.source_column, layout_.target_column) + 1) {
    for (const auto column : layout_.data_columns()) {
      if (column != layout_.direction_column)
        cells_needed_ = std::max(cells_needed_, column.value_or(0) + 1);
      cells_read_ += column ? 1 : 0;
    }
    for (const std::size_t column : layout_.other_columns) {
      parsed.others.columns.push_back({{.number = column + 1}, layout_.names[column]});
      other_kinds_.push_back(rules.typer.kind_of(layout_.names[column]));
      ++cells_read_;
    }
  }

  BlockReport parse(const FaultHandler& on_fault) {
    const bool only_ids_first =
        layout_.source_column == 0 && layout_.target_column == 1 && cells_read_ == 2;
    rows_.on_comment = [&](std::string_view comment) {
      if (!layout_.matrix && looks_like_row(comment, layout_.delimiter)) check_comment(comment);
    };
    while (true) {
      try {
        if (only_ids_first) read_simple_rows();
        if (!rows_.next()) break;
        layout_.matrix ? read_matrix_entry(*layout_.matrix) : read_edge();
      } catch (const RowError& error) {
        if (!on_fault(error, rows_.pass_bad_row())) break;
      }
    }
    for (Cells& cells : parsed_.others.columns)
      rules_.typer.convert(cells, has_decimal_commas(layout_.delimiter));
    report_.lines = rows_.complete_lines();
    return report_;
  }

 private:
  // Nearly every row of a large file starts with two small integers. This reads such rows, and
  // stops before any that needs a second look.
  void read_simple_rows() {
    const char delimiter = layout_.delimiter;
    const MatrixShape* matrix = layout_.matrix ? &*layout_.matrix : nullptr;
    if (matrix != nullptr && matrix->cells_per_entry > 3) return;
    const bool needs_more = matrix != nullptr && matrix->cells_per_entry == 3;
    const bool may_have_more = matrix != nullptr || report_.extra_column.has_value();

    const char* start = rows_.rest().data();
    const char* end = start + rows_.rest().size();
    const char* row = start;
    const std::size_t edges_before = edges_.size();
    for (const char* at = row;; row = ++at) {
      InputEdge edge{};
      if (!read_small_integer(at, end, edge.source) || *at != delimiter) break;
      if (!read_small_integer(++at, end, edge.target)) break;
      if (matrix != nullptr &&
          (edge.source - 1 >= matrix->rows || edge.target - 1 >= matrix->columns))
        break;
      if (may_have_more && *at == delimiter && starts_number(at[1])) {
        while (*at != '\n' && *at != '\r' && *at != '"' && *at != '\0') ++at;
      } else if (needs_more) {
        break;
      }
      if (*at == '\r') ++at;
      if (*at != '\n') break;
      edges_.push_back(edge);
    }
    rows_.pass(row - start, edges_.size() - edges_before);
  }

  // Nothing of a row is kept until all of it is known to be good.
  void read_edge() {
    const auto cells = rows_.cells();
    if (cells.size() < cells_needed_) fail_short_row();
    check_width();
    if (std::ranges::equal(cells, layout_.header) &&
        rows_.row_text().starts_with('"') == layout_.header_is_quoted) {
      sight(report_.repeated_header, rows_.row_text());
      return;
    }
    const std::optional<std::int64_t> source =
        checked_id(layout_.source_column, layout_.source_rule, "source");
    const std::optional<std::int64_t> target =
        checked_id(layout_.target_column, layout_.target_rule, "target");
    read_data();
    if (cells.size() > cells_read_) sight(report_.extra_column, rows_.row_text());
    edges_.push_back({.source = key_of(cells[layout_.source_column], source, sources_),
                      .target = key_of(cells[layout_.target_column], target, targets_)});
  }

  [[noreturn]] void fail_short_row() const {
    const std::size_t found = rows_.cells().size();
    if (rows_.width() >= cells_needed_)
      rows_.fail(cells_needed_ - 1,
                 fmt::format("the cell is empty, in {}", quote(rows_.row_text())));
    rows_.fail(found,
               diagnostic("expected {} columns separated by {}, found {} in {}{}", cells_needed_,
                          describe_delimiter(layout_.delimiter), found, quote(rows_.row_text()),
                          edges_.size() < 2 && found < 2
                              ? diagnostic("; start a title with #, or name the separator with {}",
                                           option(&ImportOptions::delimiter))
                              : ""));
  }

  void read_data() {
    const bool commas = has_decimal_commas(layout_.delimiter);
    const auto require = [&](std::size_t column, const Diagnostic& fault) {
      if (!fault.empty())
        rows_.fail(column, diagnostic("{}, in {}", fault, quote(rows_.row_text())));
    };
    const float weight = layout_.weight_column ? read_weight(*layout_.weight_column, commas) : 0;
    if (const auto column = layout_.type_column)
      require(*column, parsed_.type_fault(rows_.cell(*column)));
    if (const auto column = layout_.id_column)
      require(*column, ParsedRows::edge_id_fault(rows_.cell(*column)));
    const std::string_view direction = rows_.cell(layout_.direction_column.value_or(SIZE_MAX));
    const std::optional<bool> is_undirected =
        direction.empty() ? false : says_undirected(direction);
    if (!is_undirected)
      require(*layout_.direction_column, "the type is neither directed nor undirected");
    if (rules_.skips_faults) check_others(commas);
    if (const auto column = layout_.time_column) {
      const std::optional<DecimalTime> time = parse_time(rows_.cell(*column), commas);
      if (!time || !parsed_.block.add_time(*time, rules_.time_units))
        rows_.fail(*column, fmt::format("the time {} {}", quote(rows_.cell(*column)), kTimeForms));
    }
    if (layout_.weight_column) parsed_.block.weights.push_back(weight);
    if (const auto column = layout_.id_column)
      parsed_.block.ids.push_back(*plain_integer(rows_.cell(*column)));
    if (const auto column = layout_.type_column) parsed_.add_type(rows_.cell(*column));
    if (layout_.direction_column) parsed_.are_undirected.push_back(*is_undirected);
    if (parsed_.others.columns.empty()) return;
    for (Cells& cells : parsed_.others.columns)
      cells.add_cell(rows_.cell(cells.number - 1), rows_.is_quoted(cells.number - 1));
    parsed_.others.lines.push_back(rows_.row_line());
    ++parsed_.others.rows;
  }

  // Fortran writes 1.0D+01.
  float read_weight(std::size_t column, bool commas) const {
    if (!layout_.matrix) return parse_weight(rows_.cell(column), rows_, column, commas);
    std::string cell(rows_.cell(column));
    std::ranges::replace_if(cell, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
    return parse_weight(parse_number(cell) ? cell : rows_.cell(column), rows_, column, commas);
  }

  void check_others(bool commas) const {
    for (std::size_t i = 0; i < other_kinds_.size(); ++i) {
      const std::size_t column = layout_.other_columns[i];
      const TextKind kind = kind_of_text(rows_.cell(column), commas);
      if (kind == TextKind::kUnknown || (kind == other_kinds_[i] && kind != TextKind::kWord))
        continue;
      Cells one = parsed_.others.columns[i].emptied(CellKind::kUntyped);
      one.add_cell(rows_.cell(column), rows_.is_quoted(column));
      rules_.typer.convert(one, commas);
      if (!one.faults.empty()) rows_.fail(column, one.faults.begin()->second);
    }
  }

  void check_width() {
    const auto cells = rows_.cells();
    if (rows_.lacks_line_ending() && rows_.width() < layout_.header.size()) {
      rows_.fail(fmt::format("the last row, {}, is unfinished: the file is truncated",
                             quote(rows_.row_text())));
    }
    if (layout_.delimiter == kBlanks && cells.size() > 3 && starts_with_attributes(cells.back()) &&
        layout_.source_column + layout_.target_column == 1) {
      rows_.fail(fmt::format("an id has a space in it, in {}: write the file with tabs or commas",
                             quote(rows_.row_text())));
    }
    if (layout_.header.empty() || cells.size() <= layout_.header.size()) return;
    // Text may have had the separator in it, which shifts the cells that are read.
    const auto named = cells.first(layout_.header.size());
    if (layout_.delimiter != kBlanks && !std::ranges::all_of(named, is_number) &&
        !std::ranges::all_of(cells.subspan(named.size()), &std::string_view::empty)) {
      rows_.fail(fmt::format(
          "{} has more cells than the header; a cell with the separator in it needs quotes",
          quote(rows_.row_text())));
    }
    sight(report_.wider_than_header, rows_.row_text());
  }

  // In a table, "#ml,ann" is as likely an edge from a hashtag as a row that was put aside.
  void check_comment(std::string_view comment) {
    if (layout_.delimiter != kBlanks && std::isdigit(static_cast<unsigned char>(comment[1])) == 0 &&
        std::cmp_equal(std::ranges::count(comment, layout_.delimiter) + 1, layout_.header.size())) {
      rows_.fail(
          fmt::format("{} may be a row or a comment: put its first cell in quotes, or a "
                      "space after the {}",
                      quote(comment), comment[0]));
    }
    sight(report_.row_like_comment, comment);
  }

  // Its value, if it is a plain integer.
  std::optional<std::int64_t> checked_id(std::size_t column, const IdRule& rule,
                                         std::string_view role) const {
    std::optional<std::int64_t> value = plain_integer(rows_.cells()[column]);
    if (value) return value;
    if (const Diagnostic fault = rule.read(rows_.cells()[column], rows_.is_quoted(column), value);
        !fault.empty())
      rows_.fail(column, diagnostic("the {} {}, in {}", role, fault, quote(rows_.row_text())));
    return value;
  }

  IdKey key_of(std::string_view id, std::optional<std::int64_t> value, IdKeys& keys) {
    if (value && IdKeys::is_small(*value)) return static_cast<IdKey>(*value);
    if (value)
      return id.find_first_of(".+") == id.npos ? keys.intern(id)
                                               : keys.intern(std::to_string(*value));
    if (!report_.decimal_id && starts_number(id.front()) && whole_decimal(id))
      sight(report_.decimal_id, id);
    ++report_.text_ids;
    sight(report_.text_id, id);
    return keys.intern(id);
  }

  void read_matrix_entry(const MatrixShape& shape) {
    const auto cells = rows_.cells();
    if (cells.size() < shape.cells_per_entry) {
      rows_.fail(cells.size(),
                 fmt::format("expected {} numbers, found {} in {}", shape.cells_per_entry,
                             cells.size(), quote(rows_.row_text())));
    }
    if (shape.cells_per_entry > 2 && !starts_number(cells[2].empty() ? ' ' : cells[2].front()) &&
        !decimal_value(cells[2])) {
      rows_.fail(2, fmt::format("the value {} is not a number", quote(cells[2])));
    }
    const InputEdge edge{.source = matrix_index(0, shape.rows, "row"),
                         .target = matrix_index(1, shape.columns, "column")};
    read_data();
    edges_.push_back(edge);
  }

  IdKey matrix_index(std::size_t column, std::uint32_t size, std::string_view role) const {
    const std::string_view cell = rows_.cells()[column];
    std::uint32_t index = 0;
    const char* end = cell.data() + cell.size();
    if (std::from_chars(cell.data(), end, index).ptr != end || index < 1 || index > size) {
      rows_.fail(column,
                 fmt::format("the {} must be from 1 to {}, not {}", role, size, quote(cell)));
    }
    return index;
  }

  void sight(std::optional<Sighting>& first, std::string_view text) const {
    if (!first) first = {.line = rows_.row_line(), .text = quote(text)};
  }

  RowScanner rows_;
  const BlockRules& rules_;
  const RowLayout& layout_;
  std::vector<TextKind> other_kinds_;
  IdKeys& sources_;
  IdKeys& targets_;
  ParsedRows& parsed_;
  std::vector<InputEdge>& edges_;
  std::size_t cells_needed_;
  std::size_t cells_read_ = 2;
  BlockReport report_;
};

}  // namespace

BlockReport parse_block(std::string_view text, const BlockRules& rules, IdKeys& sources,
                        IdKeys& targets, ParsedRows& parsed, const FaultHandler& on_fault) {
  return BlockParser(text, rules, sources, targets, parsed).parse(on_fault);
}

}  // namespace edgeloam::storage
