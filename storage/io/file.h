// Reading and locking a store's files. Whatever changes them goes through FileSystem.
#pragma once

#include <edgeloam/error.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "storage/base/mapping.h"

namespace edgeloam::storage {

using Path = std::filesystem::path;

/// Throws "cannot <action> <path>: <cause>", as kNotFound or kIo.
[[noreturn]] void fail_io(std::string_view action, const Path& path, std::error_code cause);
[[noreturn]] void fail_errno(std::string_view action, const Path& path);
/// Throws kCorruption: "<path> is damaged: <cause>".
[[noreturn]] void fail_damaged(const Path& path, std::string_view cause);

enum class LockKind { kShared, kExclusive };

/// An open file or folder.
class File {
 public:
  /// `flags` are those of open(2).
  File(Path path, int flags);
  static File open_to_read(const Path& path);
  static std::optional<File> open_if_present(const Path& path);
  static File standard_input();
  /// Takes over an open descriptor.
  static File adopt(Path path, int descriptor);

  File(File&& other) noexcept
      : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&&) = delete;
  ~File();

  const Path& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  std::uint64_t size() const;

  using ReadCall = ssize_t (*)(int, void*, std::size_t, off_t);
  /// Fills all of `into`. A file that ends too soon is damaged.
  void read(std::uint64_t offset, std::span<std::byte> into, ReadCall call = pread) const;
  std::string read_all() const;
  Mapping map(std::uint64_t offset, std::size_t bytes) const;
  /// A hint that shortens the wait in a later sync, which also reports any failure.
  void start_writeback(std::uint64_t offset, std::size_t bytes) const;
  /// Returns whether the file system allows it. Reads must then be 4 KiB-aligned.
  bool bypass_page_cache() const;

  /// The lock lasts until the file is closed or the process dies. False if it is held elsewhere.
  bool try_lock(LockKind kind) const;
  void lock(LockKind kind) const;
  /// Also for the copies that forked children have, which closing it would not do.
  void unlock() const;

 private:
  File() = default;

  Path path_;
  int descriptor_ = -1;
};

bool path_exists(const Path& path);
/// Whether both exist and are one file or folder.
bool same_file(const Path& one, const Path& other);
/// Its inode and its time of birth, as text: a folder keeps them when it is renamed, and its copy
/// gets others. The device is left out, since its number may change at each boot.
std::string folder_identity(const Path& folder);
/// The names in a folder, sorted.
std::vector<std::string> list_folder(const Path& folder);
/// The total size of the files in a folder and below it.
std::uint64_t bytes_under(const Path& folder);

}  // namespace edgeloam::storage
