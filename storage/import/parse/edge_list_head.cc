// Guesses an edge list's layout from its first row and a sample of the next hundred. What the
// options say always wins over a guess. Where the first row could be a header or an edge, a notice
// says which it was taken for.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/time_text.h"
#include "storage/graph/values.h"
#include "storage/import/parse/row_layout.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

using Row = std::vector<std::string>;

bool is_number(std::string_view cell) {
  return parse_number(cell, /*decimal_comma=*/true).has_value();
}

char choose_delimiter(std::string_view text, const ImportOptions& options) {
  if (options.delimiter) return *options.delimiter;

  if (options.format == FileFormat::kTsv) return '\t';
  const char found = find_delimiter(text);
  return found == kBlanks && options.format == FileFormat::kCsv ? ',' : found;
}

bool names_the_columns(std::span<const std::string> row, const ImportOptions& options) {
  bool any_named = false;
  for (const std::string& choice :
       {options.source_column, options.target_column, options.weight_column, options.time_column,
        options.type_column, options.edge_id_column}) {
    if (!is_column_name(choice)) continue;
    if (!chosen_column(choice, row)) return false;
    any_named = true;
  }
  return any_named ? row.size() > 1 : usual_columns(row, row[0].empty() ? 1 : 0).has_value();
}

class HeadReader {
 public:
  HeadReader(BlockReader& reader, const EdgeFile& file, const ImportOptions& options,
             const KnownId& is_known_id)
      : reader_(reader), file_(file), options_(options), is_known_id_(is_known_id) {}

  RowLayout read() {
    const std::string_view text = reader_.peek();
    layout_.delimiter = choose_delimiter(text, options_);
    RowScanner rows(text, layout_.delimiter);
    if (!rows.next()) return layout_;
    line_ = reader_.lines_skipped() + rows.row_line() + 1;
    first_.assign(rows.cells().begin(), rows.cells().end());
    first_text_ = quote(rows.row_text());
    const std::string header_text(rows.row_text());
    const bool first_is_quoted = header_text.starts_with('"');
    const std::size_t first_bytes = text.size() - rows.rest().size();
    const std::uint64_t first_lines = rows.complete_lines();
    read_sample(rows);
    if (first_.size() == 3 && (first_[0] == "+" || first_[0] == "-") &&
        options_.source_column.empty()) {
      reader_.fail_at(line_, diagnostic("{} is an edit, which is for apply; or give {}",
                                        first_text_, end_options()));
    }
    if (name_of(0) == "head" && name_of(1) == "relation" && name_of(2) == "tail" &&
        options_.source_column.empty() && options_.type_column.empty()) {
      reader_.fail_at(
          line_, diagnostic("{} heads triples: pass {}, or {}", first_text_,
                            option(&ImportOptions::format, FileFormat::kTriples), end_options()));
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
    const auto usual = may_be_header ? columns_by_name(first_id) : std::nullopt;
    choose_data_columns();
    const std::size_t first_free = free_column(first_id);
    choose_columns(usual.value_or(Columns(first_free, free_column(first_free + 1))));
    if (has_header(usual || (numbered && options_.source_column.empty()))) {
      layout_.header_is_quoted = first_is_quoted;
      layout_.header_text = header_text;
      layout_.end_names = {name_of(layout_.source_column), name_of(layout_.target_column)};
      if (!reader_.is_table()) {
        check_header(first_is_quoted);
        layout_.header = first_;
      }
      reader_.skip(first_bytes, first_lines);
    }
    notice_packed_dates();
    return layout_;
  }

 private:
  std::string name_of(std::size_t column) const {
    return column < first_.size() ? simplified(first_[column]) : "";
  }

  // Such times keep their order, but a real date would be compared with them as seconds.
  void notice_packed_dates() const {
    const std::size_t column = layout_.time_column.value_or(SIZE_MAX);
    const auto packed = std::ranges::find_if(sample_, [&](const Row& row) {
      if (column >= row.size() || row[column].size() != 8) return false;
      const std::string& time = row[column];
      return (time.starts_with("19") || time.starts_with("20")) &&
             parse_time(
                 fmt::format("{}-{}-{}", time.substr(0, 4), time.substr(4, 2), time.substr(6)));
    });
    if (packed != sample_.end())
      notify(fmt::format("a time such as {} is read as a number; a date is written 2024-01-31",
                         (*packed)[column]));
  }

  void read_sample(RowScanner& rows) {
    constexpr std::size_t kSampleRows = 100;
    try {
      while (sample_.size() < kSampleRows && rows.next()) {
        sample_.emplace_back(rows.cells().begin(), rows.cells().end());
      }
    } catch (const RowError&) {  // NOLINT(bugprone-empty-catch): the parser reports it
    }
  }

  // Those that are named after the file's two vertex types, or else have the usual names.
  std::optional<Columns> columns_by_name(std::size_t first_id) const {
    const auto column_of = [&](const std::string& type) -> std::size_t {
      return std::ranges::find_if(first_,
                                  [&](const std::string& cell) {
                                    return simplified(cell) == simplified(type) ||
                                           simplified(cell) == simplified(type).append("id");
                                  }) -
             first_.begin();
    };
    const Columns typed(column_of(file_.source_type), column_of(file_.target_type));
    if (typed.first != typed.second && std::max(typed.first, typed.second) < first_.size())
      return typed;
    return usual_columns(first_, first_id);
  }

  void choose_data_columns() {
    const auto choose = [&](const std::string& choice) -> std::optional<std::size_t> {
      if (!file_.relation.empty() && is_column_name(choice) && !chosen_column(choice, first_)) {
        notify(fmt::format("there is no column {}, so this relation goes without", quote(choice)));
        return std::nullopt;
      }
      return choice.empty() ? std::nullopt : std::optional(named_column(choice));
    };
    layout_.weight_column = choose(options_.weight_column);
    layout_.time_column = choose(options_.time_column);
    layout_.type_column = choose(options_.type_column);
    layout_.id_column = choose(options_.edge_id_column);
    const auto exported = std::ranges::find(first_, simplified(kEdgeIdHeader), simplified);
    if (layout_.id_column || exported == first_.end() || options_.header == false) return;
    if (is_known_id_) {
      notify(
          fmt::format("appended edges get new ids, and not those of the column {}", kEdgeIdHeader));
    } else {
      layout_.id_column = exported - first_.begin();
    }
  }

  std::size_t free_column(std::size_t from) const {
    while (layout_.holds_data(from)) ++from;
    return from;
  }

  void choose_columns(Columns defaults) {
    const std::string& source = options_.source_column;
    const std::string& target = options_.target_column;
    layout_.source_column = source.empty() ? defaults.first : named_column(source);
    layout_.target_column = target.empty() ? defaults.second : named_column(target);
    if (layout_.source_column == layout_.target_column) {
      fail(ErrorCode::kInvalidArgument,
           "column {} of {} would be both the source and the target: give {} two columns",
           layout_.source_column + 1, reader_.name(), end_options());
    }
    if (layout_.holds_data(layout_.source_column) || layout_.holds_data(layout_.target_column)) {
      fail(ErrorCode::kInvalidArgument,
           "columns {} and {} of {} are the source and the target, so neither can be the weight, "
           "the time, the type or the edge id",
           layout_.source_column + 1, layout_.target_column + 1, reader_.name());
    }
    if ((source.empty() && defaults.first != free_column(0)) ||
        (target.empty() && defaults.second != free_column(free_column(0) + 1))) {
      notify(diagnostic("edges run from column {} to column {}; {} choose others",
                        layout_.source_column + 1, layout_.target_column + 1, end_options()));
    }
  }

  void check_header(bool quoted) const {
    const auto one_wider = [&](const Row& row) { return row.size() == first_.size() + 1; };
    if (quoted && !sample_.empty() && std::ranges::all_of(sample_, one_wider) &&
        !plain_integer(options_.source_column)) {
      reader_.fail_at(line_, diagnostic("each row has one cell more than the header, as with R's "
                                        "row names: give {} by number",
                                        end_options()));
    }
    const bool numeric = std::ranges::all_of(first_, is_number);
    if (numeric ||
        (!options_.header && (recurs(layout_.source_column) || recurs(layout_.target_column)))) {
      notify_of_guess(true);
    }
  }

  std::size_t named_column(const std::string& choice) const {
    if (options_.header == false && is_column_name(choice)) {
      fail(ErrorCode::kInvalidArgument, "with no header, give column {} by its number",
           quote(choice));
    }
    const std::optional<std::size_t> found = chosen_column(choice, first_);
    if (!found) {
      reader_.fail_at(line_,
                      fmt::format("the header {} has no column {}", first_text_, quote(choice)));
    }
    return *found;
  }

  bool has_header(bool usual_names) const {
    if (options_.header) return *options_.header;
    const std::array choices{options_.source_column, options_.target_column,
                             layout_.weight_column ? options_.weight_column : "",
                             layout_.time_column ? options_.time_column : "", options_.type_column};
    if (usual_names || std::ranges::any_of(choices, is_column_name) ||
        (layout_.id_column &&
         (options_.edge_id_column.empty() || is_column_name(options_.edge_id_column))))
      return true;
    if (const auto time = layout_.time_column; time && *time < first_.size()) {
      if (parse_time(first_[*time], has_decimal_commas(layout_.delimiter))) return false;
      if (!sample_.empty() && first_[*time].find_first_of("0123456789") != 0 &&
          std::ranges::none_of(first_, is_number))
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
    notify_of_guess(header);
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

  void notify_of_guess(bool header) const {
    notify(diagnostic("took {} for {}, pass {}", first_text_,
                      header ? "a header; if it is an edge" : "an edge; if it is a header",
                      option(&ImportOptions::header, !header)));
  }

  void notify(const Diagnostic& text) const {
    if (options_.on_notice) options_.on_notice(diagnostic("{}: {}", reader_.place(line_), text));
  }

  BlockReader& reader_;
  const EdgeFile& file_;
  const ImportOptions& options_;
  const KnownId& is_known_id_;
  RowLayout layout_;
  std::uint64_t line_ = 0;
  Row first_;
  std::string first_text_;
  std::vector<Row> sample_;
};

}  // namespace

RowLayout read_edge_list_head(BlockReader& reader, const EdgeFile& file,
                              const ImportOptions& options, const KnownId& is_known_id) {
  if (!reader.skip_comments()) return {};
  ImportOptions told = options;
  if (const auto delimiter = skip_separator_line(reader)) told.delimiter = delimiter;
  if (reader.is_table()) told.header = true;
  if (told.header != false) {
    skip_title(
        reader, told.format == FileFormat::kTsv ? told.delimiter.value_or('\t') : told.delimiter,
        [&](auto row) { return names_the_columns(row, told); }, told.on_notice);
  }
  return HeadReader(reader, file, told, is_known_id).read();
}

Diagnostic end_options() {
  return diagnostic("{} and {}", option(&ImportOptions::source_column),
                    option(&ImportOptions::target_column));
}

}  // namespace edgeloam::storage
