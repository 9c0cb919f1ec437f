#pragma once

#include <edgeloam/import_options.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/text/input_stream.h"
#include "storage/text/row_scanner.h"

namespace edgeloam::storage {

/// The size of a block, and so the limit on a row's length.
#ifndef EDGELOAM_FUZZ
inline constexpr std::size_t kBlockBytes = std::size_t{4} << 20;
#else
inline constexpr std::size_t kBlockBytes = 256;  // so that short inputs cross blocks
#endif

/// Cuts a text file into blocks of whole rows, which threads can then parse apart.
class BlockReader {
 public:
  explicit BlockReader(const Path& path, std::function<void()> while_idle = {},
                       std::size_t block_bytes = kBlockBytes);

  const std::string& name() const { return input_.name(); }
  std::uint64_t position() const { return input_.position(); }
  /// From now on, a row whose cells are all empty counts, unless its line is blank.
  void keep_empty_rows() { keeps_empty_rows_ = true; }

  /// Up to a block of the unread text. Where more follows, it ends at a line ending.
  std::string_view peek();
  /// The same wherever that ends, for text whose lines do not matter.
  std::string_view peek_bytes() {
    fill();
    return {buffer_.data(), size_};
  }
  /// Passes the start of that text, which is counted in lines_skipped().
  void skip(std::size_t bytes, std::uint64_t lines);
  /// Passes comments and blank lines. False if nothing else follows.
  bool skip_comments();
  /// The last comment that it passed.
  const std::string& last_comment() const { return last_comment_; }
  std::uint64_t lines_skipped() const { return lines_skipped_; }

  /// The next block, held in `storage` with a NUL after it; empty at the end of the file.
  std::string_view read_block(std::vector<char>& storage, char delimiter);

  /// Reads the rest of the file on one thread. `visit` gets each row and its line, and may throw
  /// RowError. With `on_bad_line`, such a row goes there, and the rest are read.
  void for_each_row(char delimiter, RowScanner::Comments comments,
                    const std::function<void(const RowScanner&, std::uint64_t)>& visit,
                    const BadLineHandler& on_bad_line = {});

  /// Such as "a.csv, line 7, column 2". Both count from 1, and a column of 0 is left out.
  std::string place(std::uint64_t line, std::size_t column = 0) const;
  /// The message for a fault in a piece of text that starts at `first_line`.
  Diagnostic describe(const RowError& error, std::uint64_t first_line) const;
  /// Each throws kBadInput, naming the place. The second is for a fault in what peek() gave.
  [[noreturn]] void fail_at(std::uint64_t line, const Diagnostic& cause) const;
  [[noreturn]] void fail_ahead(const RowError& error) const;

 private:
  void fill();

  InputStream input_;
  std::size_t block_bytes_;
  std::vector<char> buffer_;
  std::size_t size_ = 0;
  bool ended_ = false;
  bool keeps_empty_rows_ = false;
  std::uint64_t lines_skipped_ = 0;
  std::string last_comment_;
};

}  // namespace edgeloam::storage
