#include "storage/text/block_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "storage/base/fail.h"

namespace edgeloam::storage {
namespace {

constexpr auto kNone = std::string_view::npos;

// A quoted cell may hold a line ending, so text with quotes has to be read from its start.
std::size_t whole_rows(std::string_view lines, char delimiter) {
  if (lines.find('"') == kNone) return lines.size();
  RowScanner rows(lines, delimiter);
  try {
    while (rows.next()) {
    }
  } catch (const RowError&) {
    // The row starts the next block, where it is whole; or else the parser reports it.
    if (rows.complete_bytes() == 0) return lines.size();
  }
  return rows.complete_bytes();
}

}  // namespace

BlockReader::BlockReader(const Path& path, std::function<void()> while_idle,
                         std::size_t block_bytes)
    : input_(path, std::move(while_idle)), block_bytes_(block_bytes) {}

void BlockReader::fill() {
  buffer_.resize(block_bytes_ + 1);
  if (ended_ || size_ == block_bytes_) return;
  const std::size_t got = input_.read({&buffer_[size_], block_bytes_ - size_});
  if (std::memchr(&buffer_[size_], '\0', got) != nullptr) {
    fail(ErrorCode::kBadInput, "{} {}", name(),
         table_format({buffer_.data(), size_ + got})
             ? "is Parquet or Arrow, which is read from a file of its own: unpack or save it first"
         : std::string_view(buffer_.data(), size_ + got).starts_with("\x93NUMPY")
             ? diagnostic("is an array: pass {}, or end its name in .npy",
                          option(&ImportOptions::format, FileFormat::kNumpy))
             : "holds NUL bytes, so it is binary or UTF-16: save it as UTF-8 text");
  }
  size_ += got;
  ended_ = size_ < block_bytes_;
}

std::string_view BlockReader::peek() {
  fill();
  std::string_view text(buffer_.data(), size_);
  if (ended_) return text;
  if (text.ends_with('\r')) text.remove_suffix(1);  // its line feed may follow
  const std::size_t last = text.find_last_of("\r\n");
  if (last == kNone) {
    fail(ErrorCode::kBadInput, "{}: the line that starts with {} is longer than the limit of {}",
         name(), quote(text), format_bytes(block_bytes_));
  }
  return text.substr(0, last + 1);
}

void BlockReader::skip(std::size_t bytes, std::uint64_t lines) {
  size_ -= bytes;
  std::memmove(buffer_.data(), &buffer_[bytes], size_);
  lines_skipped_ += lines;
}

bool BlockReader::skip_comments() {
  for (std::string_view text = peek(); !text.empty(); text = peek()) {
    RowScanner lines(text, kWholeLine);
    lines.keeps_empty_rows = keeps_empty_rows_;
    lines.on_comment = [&](std::string_view comment) { last_comment_ = comment; };
    bool found = true;
    try {
      found = lines.next();
    } catch (const RowError&) {  // NOLINT(bugprone-empty-catch)
      // Only a row can have a fault, and this one may have none under its real delimiter.
    }
    if (found) {
      skip(lines.row_offset(), lines.row_line());
      return true;
    }
    skip(text.size(), lines.complete_lines());
  }
  return false;
}

std::string_view BlockReader::read_block(std::vector<char>& storage, char delimiter) {
  const std::string_view lines = peek();
  const std::size_t bytes = ended_ ? lines.size() : whole_rows(lines, delimiter);
  storage.resize(buffer_.size());
  storage.swap(buffer_);
  size_ -= bytes;
  std::copy_n(&storage[bytes], size_, buffer_.begin());
  storage[bytes] = '\0';
  return {storage.data(), bytes};
}

void BlockReader::for_each_row(char delimiter, RowScanner::Comments comments,
                               const std::function<void(const RowScanner&, std::uint64_t)>& visit,
                               const BadLineHandler& on_bad_line) {
  std::vector<char> storage;
  std::uint64_t first_line = lines_skipped_ + 1;
  for (std::string_view block; !(block = read_block(storage, delimiter)).empty();) {
    RowScanner rows(block, delimiter, comments);
    rows.keeps_empty_rows = keeps_empty_rows_;
    while (!rows.rest().empty()) {
      try {
        while (rows.next()) visit(rows, first_line + rows.row_line());
      } catch (const RowError& error) {
        if (!on_bad_line) throw Error(ErrorCode::kBadInput, describe(error, first_line));
        on_bad_line({.message = describe(error, first_line), .text = rows.pass_bad_row()});
      }
    }
    first_line += rows.complete_lines();
  }
}

std::string BlockReader::place(std::uint64_t line, std::size_t column) const {
  return fmt::format("{}, line {}{}", name(), line,
                     column == 0 ? "" : fmt::format(", column {}", column));
}

Diagnostic BlockReader::describe(const RowError& error, std::uint64_t first_line) const {
  return diagnostic("{}: {}", place(first_line + error.line, error.column), error.cause.message());
}

void BlockReader::fail_at(std::uint64_t line, const Diagnostic& cause) const {
  fail(ErrorCode::kBadInput, "{}: {}", place(line), cause);
}

void BlockReader::fail_ahead(const RowError& error) const {
  throw Error(ErrorCode::kBadInput, describe(error, lines_skipped_ + 1));
}

}  // namespace edgeloam::storage
