#pragma once

#include <edgeloam/error.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace edgeloam::storage {

/// As a delimiter, any run of spaces and tabs.
inline constexpr char kBlanks = ' ';
/// As a delimiter, none: each row is one cell.
inline constexpr char kWholeLine = '\n';

/// A fault in a piece of text. Whoever knows where the piece lies in its file reports it.
struct RowError : std::runtime_error {
  RowError(std::uint64_t lines_before, const Diagnostic& text, std::size_t its_column = 0)
      : std::runtime_error(text),
        cause(ErrorCode::kBadInput, text),
        line(lines_before),
        column(its_column) {}

  Error cause;         ///< Not a base, so that what catches an Error does not catch this.
  std::uint64_t line;  ///< From 0, within the piece.
  std::size_t column;  ///< From 1; 0 for a fault of the whole row.
};

/// Cuts text into rows and cells. It knows CSV's quoting, all three line endings, comments, empty
/// rows, padding around cells and NetworkX's `{...}` attributes.
class RowScanner {
 public:
  enum class Comments { kSkip, kKeep };

  RowScanner(std::string_view text, char delimiter, Comments comments = Comments::kSkip)
      : text_(text), delimiter_(delimiter), comments_(comments) {}

  /// Moves to the next row that has a non-empty cell. False at the end. Throws RowError.
  bool next();

  /// The row's cells, without the empty ones at its end. Valid until the next call.
  std::span<const std::string_view> cells() const { return cells_; }
  /// With them.
  std::size_t width() const { return width_; }
  /// Empty past the row's end.
  std::string_view cell(std::size_t column) const {
    return column < cells_.size() ? cells_[column] : "";
  }
  bool is_quoted(std::size_t column) const { return std::ranges::binary_search(quoted_, column); }
  bool lacks_line_ending() const { return row_end_ == text_.size(); }
  std::string_view row_text() const { return text_.substr(row_start_, row_end_ - row_start_); }
  std::size_t row_offset() const { return row_start_; }
  std::uint64_t row_line() const { return row_line_; }
  [[noreturn]] void fail(const Diagnostic& cause) const { throw RowError(row_line_, cause); }
  /// `column` counts from 0.
  [[noreturn]] void fail(std::size_t column, const Diagnostic& cause) const {
    throw RowError(row_line_, cause, column + 1);
  }
  /// After a fault: passes the row, and returns it. Of one with a stray quote it takes one line.
  std::string_view pass_bad_row();

  /// Where the text after the last line ending that was passed starts, and how many that makes.
  std::size_t complete_bytes() const { return complete_bytes_; }
  std::uint64_t complete_lines() const { return lines_; }

  /// For a caller with a faster way to read some rows: the unread text, and a way to pass them.
  std::string_view rest() const { return text_.substr(at_); }
  void pass(std::size_t bytes, std::uint64_t lines) {
    complete_bytes_ = at_ += bytes;
    lines_ += lines;
  }

  /// If set, receives each comment while row_line() is its line.
  std::function<void(std::string_view)> on_comment;
  /// Whether next() also stops at a row of empty cells, unless its line is blank.
  bool keeps_empty_rows = false;

 private:
  bool at_comment() const;
  bool at_line_end() const {
    return at_ == text_.size() || text_[at_] == '\n' || text_[at_] == '\r';
  }
  bool at_delimiter() const {
    return text_[at_] == delimiter_ || (delimiter_ == kBlanks && text_[at_] == '\t');
  }
  bool is_padding(char c) const { return c == ' ' || (c == '\t' && delimiter_ != '\t'); }
  void skip_padding();
  void skip_to_line_end();
  void pass_line_ending();
  void read_cells();
  std::string_view read_bare_cell();
  std::string_view read_quoted_cell();

  std::string_view text_;
  char delimiter_;
  Comments comments_;
  std::size_t at_ = 0;
  std::size_t complete_bytes_ = 0;
  std::uint64_t lines_ = 0;

  std::size_t row_start_ = 0;
  std::size_t row_end_ = 0;
  std::uint64_t row_line_ = 0;
  std::size_t width_ = 0;
  std::vector<std::string_view> cells_;
  std::vector<std::size_t> quoted_;
  std::deque<std::string> unescaped_;  // cells with doubled quotes; a deque never moves them
};

/// Whether a comment could be a row whose first cell starts with the comment sign.
bool looks_like_row(std::string_view comment, char delimiter);

/// Whether the text starts with the dictionary that NetworkX writes after an edge.
bool starts_with_attributes(std::string_view text);

}  // namespace edgeloam::storage
