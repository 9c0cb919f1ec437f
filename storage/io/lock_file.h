#pragma once

#include <optional>

#include "storage/io/file_system.h"

namespace edgeloam::storage {

/// A file that is open to write, and whose locks end with this process: a forked child loses its
/// copy of the descriptor at once, or it would keep them for as long as it lives.
class LockFile {
 public:
  /// It makes the file if that is missing.
  explicit LockFile(const Location& location);
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile();

  const File& file() const { return *file_; }

  /// An exclusive lock; false if another has some of the range. Throws kUnsupported where the mount
  /// has no locks.
  bool try_lock(ByteRange range) const;
  void unlock(ByteRange range) const;
  /// Throws kUnsupported if the mount's options keep its locks from other hosts.
  void require_locks_to_cross_hosts() const;

 private:
  std::optional<File> file_;
};

/// More than any file has, and little enough to be added to a position in one.
inline constexpr std::uint64_t kWholeFile = std::uint64_t{1} << 56;

}  // namespace edgeloam::storage
