#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "storage/io/file.h"

struct archive;
struct gzFile_s;

namespace edgeloam::storage {

/// The bytes of a user's file, or of standard input for "-", with any compression undone.
class InputStream {
 public:
  explicit InputStream(const Path& path);
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;
  ~InputStream();

  /// What messages call it.
  const std::string& name() const { return name_; }
  /// How many bytes of the file itself have been read; 0 for a pipe.
  std::uint64_t position() const;

  /// Fills `into`, unless the input ends first. Returns how many bytes it got.
  std::size_t read(std::span<char> into);

 private:
  bool next_member();
  [[noreturn]] void fail_to_read() const;

  std::string name_;
  // libarchive skips gzip's checksum, so zlib goes first; it passes other bytes through.
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> gzip_;
  std::string gzip_error_;
  std::vector<char> buffer_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool ended_ = false;
};

}  // namespace edgeloam::storage
