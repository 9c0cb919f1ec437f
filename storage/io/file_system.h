#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "storage/io/file.h"

namespace edgeloam::storage {

/// Every change to a store's files, RocksDB's included, goes through these calls, so that a test
/// can fill the disk or cut the power at each. All throw kIo, naming the file.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// The real one, or the one that a test has put in its place.
  static FileSystem& current();
  /// Null restores the real one. Requires that no store is being written.
  static void substitute(FileSystem* file_system);

  /// Opens an empty file to write, emptying one that exists.
  virtual File create(const Path& path);
  /// Keeps the contents of one that exists.
  virtual File open_to_overwrite(const Path& path);
  virtual void write(const File& file, std::uint64_t offset, std::span<const std::byte> bytes);
  /// Makes the file's contents durable, but not its name.
  virtual void sync(const File& file);

  virtual void make_folder(const Path& folder);
  /// Makes the names in the folder durable.
  virtual void sync_folder(const Path& folder);
  virtual void rename(const Path& from, const Path& to);
  virtual void link(const Path& existing, const Path& name);
  /// Removes a file or an empty folder.
  virtual void remove(const Path& path);

  void write_synced(const Path& path, std::string_view contents);
  void remove_tree(const Path& path);
};

}  // namespace edgeloam::storage
