#include "storage/text/row_scanner.h"

#include <algorithm>

#include "storage/base/fail.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

}  // namespace

bool starts_with_attributes(std::string_view text) {
  return text.starts_with("{}") || text.starts_with("{'") || text.starts_with("{\"");
}

bool looks_like_row(std::string_view comment, char delimiter) {
  if (comment.size() < 3 || std::string_view(" #%").find(comment[1]) != std::string_view::npos)
    return false;
  const auto delimiters = std::ranges::count(comment, delimiter);
  return delimiter == kBlanks ? delimiters == 1 : delimiters >= 1;
}

bool RowScanner::next() {
  while (at_ < text_.size()) {
    // On any line, since joining files leaves their marks in the middle.
    if (rest().starts_with(kByteOrderMark)) at_ += kByteOrderMark.size();
    row_start_ = at_;
    row_line_ = lines_;
    cells_.clear();
    quoted_.clear();
    unescaped_.clear();
    width_ = 0;

    if (comments_ == Comments::kSkip && at_comment()) {
      skip_to_line_end();
      if (on_comment) on_comment(text_.substr(row_start_, at_ - row_start_));
    } else {
      read_cells();
    }
    row_end_ = at_;
    pass_line_ending();
    if (!cells_.empty() || (keeps_empty_rows && (width_ > 1 || !quoted_.empty()))) return true;
  }
  return false;
}

std::string_view RowScanner::pass_bad_row() {
  if (row_end_ <= row_start_) {
    at_ = row_start_;
    lines_ = row_line_;
    skip_to_line_end();
    row_end_ = at_;
    pass_line_ending();
  }
  return row_text();
}

// An indented sign starts a comment only with a space after it: " #tag" is a padded id.
bool RowScanner::at_comment() const {
  std::size_t sign = at_;
  while (sign < text_.size() && is_padding(text_[sign])) ++sign;
  const std::string_view start = text_.substr(sign, 2);
  return (start.starts_with('#') || start.starts_with('%')) &&
         (sign == at_ || start.ends_with(' '));
}

void RowScanner::skip_padding() {
  while (at_ < text_.size() && is_padding(text_[at_])) ++at_;
}

void RowScanner::skip_to_line_end() {
  while (!at_line_end()) ++at_;
}

void RowScanner::pass_line_ending() {
  if (at_ < text_.size()) pass(rest().starts_with("\r\n") ? 2 : 1, 1);
}

void RowScanner::read_cells() {
  while (true) {
    skip_padding();
    if (at_line_end()) {
      if (delimiter_ != kBlanks) cells_.emplace_back();
      break;
    }
    cells_.push_back(text_[at_] == '"' ? read_quoted_cell() : read_bare_cell());
    if (at_line_end()) break;
    if (delimiter_ != kBlanks) ++at_;
  }
  width_ = cells_.size();
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
}

std::string_view RowScanner::read_bare_cell() {
  const std::size_t start = at_;
  if (cells_.size() >= 2 && starts_with_attributes(rest())) skip_to_line_end();
  while (!at_line_end() && !at_delimiter()) ++at_;
  std::size_t end = at_;
  while (end > start && is_padding(text_[end - 1])) --end;
  return text_.substr(start, end - start);
}

std::string_view RowScanner::read_quoted_cell() {
  quoted_.push_back(cells_.size());
  const std::size_t start = ++at_;
  std::string* unescaped = nullptr;
  while (true) {
    const std::size_t closing = text_.find('"', at_);
    if (closing == std::string_view::npos) {
      fail(cells_.size(),
           fmt::format("the quote before {} is never closed", quote(text_.substr(start))));
    }
    const bool doubled = text_.substr(closing + 1).starts_with('"');
    if (doubled && unescaped == nullptr) unescaped = &unescaped_.emplace_back();
    if (unescaped != nullptr) unescaped->append(text_, at_, closing - at_ + (doubled ? 1 : 0));
    at_ = closing + (doubled ? 2 : 1);
    if (!doubled) break;
  }
  const std::string_view cell =
      unescaped != nullptr ? *unescaped : text_.substr(start, at_ - 1 - start);
  lines_ += std::ranges::count(cell, '\n');

  if (delimiter_ != kBlanks) skip_padding();
  if (!at_line_end() && !at_delimiter()) {
    fail(cells_.size(),
         fmt::format("text follows the closing quote of {}; a quote inside quotes is written twice",
                     quote(cell)));
  }
  return cell;
}

}  // namespace edgeloam::storage
