#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "storage/io/file.h"

namespace edgeloam::storage {

enum class LockKind { kNone, kShared, kExclusive };
enum class LockResult { kDone, kBusy, kUnsupported };

struct ByteRange {
  std::uint64_t start;
  std::uint64_t count;
};

/// Every change to a store's files, and every lock on them, goes through these calls, so that a
/// test can fill the disk, cut the power or be another host. All throw kIo, naming the file.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// The real one, or the one that a test has put in its place.
  static FileSystem& current();
  /// Null restores the real one. Requires that no store is being written.
  static void substitute(FileSystem* file_system);

  /// Makes a new file to write. Like a new folder, it gets Ownership::for_new().
  virtual File create(const Location& file);
  /// To read and write. It keeps the contents of one that exists.
  virtual File open_to_overwrite(const Location& file);
  virtual void write(const File& file, std::uint64_t offset, std::span<const std::byte> bytes);
  virtual void truncate(const File& file, std::uint64_t size);
  /// Makes the file's contents durable, but not its name.
  virtual void sync(const File& file);

  virtual void make_folder(const Location& folder);
  /// Makes the names in the folder durable.
  virtual void sync_folder(const Location& folder);
  virtual void rename(const Location& from, const Location& to);
  /// Removes a file or an empty folder.
  virtual void remove(const Location& location);

  /// Sets or clears a byte-range lock, with no wait. Unlike flock(2), those cross hosts on NFS and
  /// Lustre. It belongs to the open file, so it also holds against the rest of this process.
  virtual LockResult lock(const File& file, LockKind kind, ByteRange range);
  /// The start of a lock that would keep this one from being set. It needs only read access.
  virtual std::optional<std::uint64_t> find_lock(const File& file, LockKind kind, ByteRange range);
  /// Those of the file system that holds the file, with commas between them.
  virtual std::string mount_options(const File& file);

  void write_synced(const Location& file, std::string_view contents);
  void remove_tree(const Location& location);
};

}  // namespace edgeloam::storage
