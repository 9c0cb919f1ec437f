#pragma once

#include <algorithm>
#include <streambuf>

#include "storage/text/block_reader.h"

namespace edgeloam::storage {

/// The rest of a text, letter by letter, for formats whose lines may be of any length.
class LetterStream : public std::streambuf {
 public:
  explicit LetterStream(BlockReader& reader) : reader_(reader) {
    if (reader.peek_bytes().starts_with("\xEF\xBB\xBF")) reader.skip(3, 0);
  }

  /// Of the next letter, from 1.
  std::uint64_t line() {
    lines_ += std::count(counted_, gptr(), '\n');
    counted_ = gptr();
    return lines_ + 1;
  }
  /// The next letter that is no space, which it does not pass; or EOF.
  int peek_past_spaces() {
    while (sgetc() != EOF && sgetc() <= ' ') sbumpc();
    return sgetc();
  }

 private:
  int underflow() override {
    line();
    reader_.skip(egptr() - eback(), 0);
    const std::string_view bytes = reader_.peek_bytes();
    counted_ = const_cast<char*>(
        bytes.data());  // NOLINT(cppcoreguidelines-pro-type-const-cast): nothing is put back
    setg(counted_, counted_, counted_ + bytes.size());
    return bytes.empty() ? EOF : static_cast<unsigned char>(bytes[0]);
  }

  BlockReader& reader_;
  char* counted_ = nullptr;
  std::uint64_t lines_ = 0;
};

}  // namespace edgeloam::storage
