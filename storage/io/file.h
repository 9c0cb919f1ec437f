// Reading files. Whatever changes or locks a store's goes through FileSystem.
#pragma once

#include <edgeloam/error.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "storage/base/mapping.h"
#include "storage/io/location.h"

namespace edgeloam::storage {

/// Throws "cannot <action> <path>: <cause>", as kNotFound or kIo.
[[noreturn]] void fail_io(std::string_view action, const Location& path, std::error_code cause);
[[noreturn]] void fail_errno(std::string_view action, const Location& path);
/// Throws kCorruption: "<path> is damaged: <cause>".
[[noreturn]] void fail_damaged(const Location& path, std::string_view cause);
/// Whether a file is wrong or its drive cannot read it, so that another copy is worth trying.
bool is_damage(const Error& error);

/// Calls `work`, and returns the message of any damage that stops it. Other errors pass through.
template <class Work>
std::optional<std::string> damage_in(Work work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    if (!is_damage(error)) throw;
    return error.what();
  }
}

/// An open file or folder.
class File {
 public:
  /// `flags` and `mode` are those of open(2).
  File(const Location& location, int flags, mode_t mode = DEFFILEMODE);
  static File open_to_read(const Location& location);
  static std::optional<File> open_if_present(const Location& location);
  static File standard_input();
  /// Takes over an open descriptor.
  static File adopt(Path path, int descriptor);

  File(File&& other) noexcept
      : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&&) = delete;
  ~File();

  const Path& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  struct stat status() const;
  std::uint64_t size() const;
  unsigned link_count() const;
  /// Whether that name leads to this very file.
  bool is_at(const Location& location) const;

  using ReadCall = ssize_t (*)(int, void*, std::size_t, off_t);
  /// Fills all of `into`. A file that ends too soon is damaged.
  void read(std::uint64_t offset, std::span<std::byte> into, ReadCall call = pread) const;
  /// False where it ends too soon, or its drive cannot read that part.
  bool try_read(std::uint64_t offset, std::span<std::byte> into) const;
  std::string read_all() const;
  Mapping map(std::uint64_t offset, std::size_t bytes) const;
  /// A hint that shortens the wait in a later sync, which also reports any failure.
  void start_writeback(std::uint64_t offset, std::size_t bytes) const;
  /// Returns whether the file system allows it. Reads must then be 4 KiB-aligned.
  bool bypass_page_cache() const;
  /// One of posix_fadvise(2)'s hints. No bytes stand for all that follow.
  void advise(int advice, std::uint64_t offset = 0, std::uint64_t bytes = 0) const;

 private:
  File() = default;

  Path path_;
  int descriptor_ = -1;
};

/// Follows symbolic links. Empty if nothing has that name.
std::optional<struct stat> status_of(const Location& location);
bool path_exists(const Location& location);
bool is_folder(const Location& location);
/// False where the name leads to another file or to none, or cannot be followed.
bool leads_to(const Location& location, const struct stat& file);
/// Whether both exist and are one file or folder.
bool same_file(const Location& one, const Location& other);
/// Its inode and its time of birth, as text: a folder keeps them when it is renamed, and its copy
/// gets others. The device is left out, since its number may change at each boot.
std::string folder_identity(const Location& folder);
/// The names in a folder, sorted.
std::vector<std::string> list_folder(const Location& folder);
/// A file's size, less its holes.
std::uint64_t used_bytes(const struct stat& file);
/// The total of that for the files in a folder and below it.
std::uint64_t bytes_under(const Location& folder);
/// What this user may still write on the folder's drive.
std::uint64_t free_bytes(const Location& folder);

}  // namespace edgeloam::storage
