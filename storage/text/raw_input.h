#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "storage/io/file.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib's

namespace edgeloam::storage {

/// A user's file or pipe with only gzip undone. libarchive skips gzip's checksum, and both it and
/// zlib's gzread() take a damaged later member for the end of the file, which would lose edges.
class RawInput {
 public:
  /// "-" is standard input. `while_idle` is called as long as a pipe is silent, and may throw.
  RawInput(const Path& path, std::function<void()> while_idle);
  ~RawInput();

  /// What messages call it.
  const std::string& name() const { return name_; }
  /// How many bytes of the file itself have been read.
  std::uint64_t position() const { return position_; }

  /// Valid until the next call; empty at the end.
  std::span<const unsigned char> next();

  [[noreturn]] void fail_damaged(std::string_view cause) const;

 private:
  void refill();
  std::span<const unsigned char> inflate_some();

  std::string name_;
  File file_;
  std::function<void()> while_idle_;
  std::uint64_t position_ = 0;
  std::vector<unsigned char> buffer_;
  std::span<unsigned char> unread_;
  bool ended_ = false;

  std::unique_ptr<z_stream_s> gzip_;
  std::vector<unsigned char> inflated_;
  bool inside_member_ = false;
};

}  // namespace edgeloam::storage
