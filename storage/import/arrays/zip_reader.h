#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "storage/io/file.h"

struct archive;  // NOLINT(readability-identifier-naming): libarchive's

namespace edgeloam::storage {

/// The files of a zip archive, found through its directory, so that passing one costs nothing.
/// Faults are kBadInput.
class ZipReader {
 public:
  explicit ZipReader(const Path& path);

  /// Moves to the next file, and returns its name.
  std::optional<std::string> next();
  /// Of that file, unpacked.
  std::uint64_t size() const { return size_; }
  /// Fills `into`, unless the file ends first, which is where its checksum is checked.
  std::size_t read(std::span<char> into);

 private:
  [[noreturn]] void refuse(const char* cause) const;

  File file_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::uint64_t size_ = 0;
};

}  // namespace edgeloam::storage
