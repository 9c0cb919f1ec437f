#include "storage/import/edge_list_head.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/base/fail.h"
#include "storage/graph/id_text.h"

namespace edgeloam::storage {
namespace {

using Row = std::vector<std::string>;

// Compared in lower case, with only letters and digits kept, and less a suffix such as "node_id".
// Single letters are left out: "u,v" is as likely an edge.
constexpr std::array<std::string_view, 7> kSourceNames{"source", "src",    "from",  "head",
                                                       "start",  "origin", "sender"};
constexpr std::array<std::string_view, 11> kTargetNames{"target", "tgt",         "trg",      "dst",
                                                        "dest",   "destination", "to",       "tail",
                                                        "end",    "receiver",    "recipient"};
constexpr std::array<std::string_view, 5> kNameSuffixes{"id", "index", "name", "node", "vertex"};

std::string simplified(std::string_view name) {
  std::string simple;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0 || c >= 0x80) simple += static_cast<char>(std::tolower(c));
  }
  return simple;
}

bool has_name(const std::string& cell, std::span<const std::string_view> names) {
  std::string stem = simplified(cell);
  for (const std::string_view suffix : kNameSuffixes) {
    if (stem.ends_with(suffix)) stem.resize(stem.size() - suffix.size());
  }
  return std::ranges::find(names, stem) != names.end();
}

using Columns = std::pair<std::size_t, std::size_t>;

// The source and the target, where the row has the usual names for them. Past the first two
// columns only the plainest names count: "start" and "end" are as likely times.
std::optional<Columns> usual_columns(const Row& row, std::size_t first) {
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

bool is_number(std::string_view cell) { return decimal_value(cell).has_value(); }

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

char choose_delimiter(std::string_view text, const ImportOptions& options) {
  if (options.delimiter) return *options.delimiter;

  if (options.format == FileFormat::kTsv) return '\t';
  const char found = find_delimiter(text);
  return found == kBlanks && options.format == FileFormat::kCsv ? ',' : found;
}

bool is_column_name(const std::string& choice) { return !choice.empty() && !plain_integer(choice); }

class HeadReader {
 public:
  HeadReader(BlockReader& reader, const ImportOptions& options, const KnownId& is_known_id)
      : reader_(reader), options_(options), is_known_id_(is_known_id) {}

  RowLayout read() {
    const std::string_view text = reader_.peek();
    layout_.delimiter = choose_delimiter(text, options_);
    RowScanner rows(text, layout_.delimiter);
    if (!rows.next()) return layout_;
    line_ = reader_.lines_skipped() + rows.row_line() + 1;
    first_.assign(rows.cells().begin(), rows.cells().end());
    first_text_ = quote(rows.row_text());
    const std::size_t first_bytes = text.size() - rows.rest().size();
    const std::uint64_t first_lines = rows.complete_lines();
    read_sample(rows);
    if (first_.size() == 3 && (first_[0] == "+" || first_[0] == "-") &&
        options_.source_column.empty()) {
      reader_.fail_at(
          line_,
          fmt::format("{} is an edit, which is for apply; or give --src and --dst", first_text_));
    }
    if (looks_like_row(reader_.last_comment(), layout_.delimiter) && layout_.delimiter != kBlanks) {
      notify(fmt::format(
          "skipped {} above it as a comment; a cell that starts with # or % needs quotes",
          quote(reader_.last_comment())));
    }

    // pandas and R write row numbers first, in a column with no name.
    const bool may_be_header = options_.header != false;
    const bool numbered = may_be_header && first_.size() > 2 && first_[0].empty();
    const std::size_t first_id = numbered ? 1 : 0;
    const auto usual = may_be_header ? usual_columns(first_, first_id) : std::nullopt;
    choose_columns(usual.value_or(Columns(first_id, first_id + 1)));
    if (has_header(usual || (numbered && options_.source_column.empty()))) {
      check_header(text.starts_with('"'));
      layout_.header = first_;
      reader_.skip(first_bytes, first_lines);
    }
    return layout_;
  }

 private:
  void read_sample(RowScanner& rows) {
    constexpr std::size_t kSampleRows = 100;
    try {
      while (sample_.size() < kSampleRows && rows.next()) {
        sample_.emplace_back(rows.cells().begin(), rows.cells().end());
      }
    } catch (const RowError&) {  // NOLINT(bugprone-empty-catch): the parser reports it
    }
  }

  void choose_columns(Columns defaults) {
    const std::string& source = options_.source_column;
    const std::string& target = options_.target_column;
    layout_.source_column = source.empty() ? defaults.first : named_column(source);
    layout_.target_column = target.empty() ? defaults.second : named_column(target);
    if (layout_.source_column == layout_.target_column) {
      fail(ErrorCode::kInvalidArgument,
           "column {} of {} would be both the source and the target: give --src and --dst two "
           "columns",
           layout_.source_column + 1, reader_.name());
    }
    if ((source.empty() && defaults.first != 0) || (target.empty() && defaults.second != 1)) {
      notify(fmt::format("edges run from column {} to column {}; --src and --dst choose others",
                         layout_.source_column + 1, layout_.target_column + 1));
    }
  }

  void check_header(bool quoted) const {
    const auto one_wider = [&](const Row& row) { return row.size() == first_.size() + 1; };
    if (quoted && !sample_.empty() && std::ranges::all_of(sample_, one_wider) &&
        !plain_integer(options_.source_column)) {
      reader_.fail_at(line_,
                      "each row has one cell more than the header, as with R's row names: give "
                      "--src and --dst by number");
    }
    const bool numeric = std::ranges::all_of(first_, is_number);
    if (numeric ||
        (!options_.header && (recurs(layout_.source_column) || recurs(layout_.target_column)))) {
      notify(fmt::format("took {} for a header; if it is an edge, pass --no-header", first_text_));
    }
  }

  std::size_t named_column(const std::string& choice) const {
    if (const auto number = plain_integer(choice)) {
      if (*number < 1) fail(ErrorCode::kInvalidArgument, "columns count from 1, not {}", *number);
      return *number - 1;
    }
    if (options_.header == false) {
      fail(ErrorCode::kInvalidArgument, "with no header, give column {} by its number",
           quote(choice));
    }
    auto found = std::ranges::find(first_, choice);
    if (found == first_.end()) found = std::ranges::find(first_, simplified(choice), simplified);
    if (found == first_.end()) {
      reader_.fail_at(line_,
                      fmt::format("the header {} has no column {}", first_text_, quote(choice)));
    }
    return found - first_.begin();
  }

  bool has_header(bool usual_names) const {
    if (options_.header) return *options_.header;
    if (usual_names || is_column_name(options_.source_column) ||
        is_column_name(options_.target_column)) {
      return true;
    }
    if (std::max(layout_.source_column, layout_.target_column) >= first_.size() ||
        std::ranges::any_of(first_, is_number) ||
        (recurs(layout_.source_column) && recurs(layout_.target_column))) {
      return false;
    }
    if (is_known_id_ && (is_known_id_(first_[layout_.source_column]) ||
                         is_known_id_(first_[layout_.target_column])))
      return false;
    const bool header = is_text_above_numbers();
    notify(
        header
            ? fmt::format("took {} for a header; if it is an edge, pass --no-header", first_text_)
            : fmt::format("took {} for an edge; if it is a header, pass --header", first_text_));
    return header;
  }

  // Whether a cell of the first row is also an id, which a column's name seldom is.
  bool recurs(std::size_t column) const {
    return column < first_.size() &&
           std::ranges::any_of(
               sample_,
               [&](const Row& row) {
                 return row != first_ && std::ranges::find(row, first_[column]) != row.end();
               });
  }

  bool is_text_above_numbers() const {
    for (std::size_t column = 0; column < first_.size() && !sample_.empty(); ++column) {
      const auto numeric = [&](const Row& row) {
        return row == first_ || (column < row.size() && is_number(row[column]));
      };
      if (!first_[column].empty() && sample_[0] != first_ && std::ranges::all_of(sample_, numeric))
        return true;
    }
    return false;
  }

  void notify(const std::string& text) const {
    if (options_.on_notice)
      options_.on_notice(fmt::format("{}, line {}: {}", reader_.name(), line_, text));
  }

  BlockReader& reader_;
  const ImportOptions& options_;
  const KnownId& is_known_id_;
  RowLayout layout_;
  std::uint64_t line_ = 0;
  Row first_;
  std::string first_text_;
  std::vector<Row> sample_;
};

}  // namespace

RowLayout read_edge_list_head(BlockReader& reader, const ImportOptions& options,
                              const KnownId& is_known_id) {
  if (!reader.skip_comments()) return {};
  // Excel's way to name the separator, on a line of its own.
  if (RowScanner lines(reader.peek(), kWholeLine);
      reader.peek().starts_with("sep=") && lines.next() && lines.row_text().size() == 5) {
    ImportOptions told = options;
    told.delimiter = lines.row_text().back();
    reader.skip(lines.complete_bytes(), 1);
    return HeadReader(reader, told, is_known_id).read();
  }
  return HeadReader(reader, options, is_known_id).read();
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

}  // namespace edgeloam::storage
