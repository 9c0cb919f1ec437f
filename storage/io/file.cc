#include "storage/io/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "storage/base/fail.h"

namespace edgeloam::storage {

void fail_io(std::string_view action, const Path& path, std::error_code cause) {
  fail(cause == std::errc::no_such_file_or_directory ? ErrorCode::kNotFound : ErrorCode::kIo,
       "cannot {} {}: {}", action, path.string(), cause.message());
}

void fail_errno(std::string_view action, const Path& path) {
  fail_io(action, path, {errno, std::generic_category()});
}

void fail_damaged(const Path& path, std::string_view cause) {
  fail(ErrorCode::kCorruption, "{} is damaged: {}", path.string(), cause);
}

File::File(Path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_errno((flags & O_CREAT) != 0 ? "create" : "open", path_);
}

File File::open_to_read(const Path& path) { return {path, O_RDONLY}; }

std::optional<File> File::open_if_present(const Path& path) {
  try {
    return open_to_read(path);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    return std::nullopt;
  }
}

File File::adopt(Path path, int descriptor) {
  File file;
  file.path_ = std::move(path);
  file.descriptor_ = descriptor;
  return file;
}

File File::standard_input() {
  File file;
  file.descriptor_ = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  if (file.descriptor_ < 0) fail_errno("open", "standard input");
  return file;
}

void File::start_writeback(std::uint64_t offset, std::size_t bytes) const {
  sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes),
                  SYNC_FILE_RANGE_WRITE);
}

bool File::bypass_page_cache() const { return fcntl(descriptor_, F_SETFL, O_DIRECT) == 0; }

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::uint64_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail_errno("inspect", path_);
  return status.st_size;
}

void File::read(std::uint64_t offset, std::span<std::byte> into, ReadCall call) const {
  while (!into.empty()) {
    const ssize_t got = call(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) fail_errno("read", path_);
    if (got == 0) fail_damaged(path_, fmt::format("it ends at byte {}", offset));
    offset += got;
    into = into.subspan(got);
  }
}

std::string File::read_all() const {
  std::string contents(size(), '\0');
  read(0, std::as_writable_bytes(std::span(contents)));
  return contents;
}

Mapping File::map(std::uint64_t offset, std::size_t bytes) const {
  try {
    return Mapping::of_file(descriptor_, offset, bytes);
  } catch (const std::system_error& error) {
    fail_io("map", path_, error.code());
  }
}

bool File::try_lock(LockKind kind) const {
  if (flock(descriptor_, (kind == LockKind::kShared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) {
    return true;
  }
  if (errno != EWOULDBLOCK) fail_errno("lock", path_);
  return false;
}

void File::lock(LockKind kind) const {
  while (flock(descriptor_, kind == LockKind::kShared ? LOCK_SH : LOCK_EX) != 0) {
    if (errno != EINTR) fail_errno("lock", path_);
  }
}

void File::unlock() const { flock(descriptor_, LOCK_UN); }

bool path_exists(const Path& path) {
  std::error_code error;
  const bool exists = std::filesystem::exists(path, error);
  if (error) fail_io("inspect", path, error);
  return exists;
}

bool same_file(const Path& one, const Path& other) {
  std::error_code missing;
  return std::filesystem::equivalent(one, other, missing);
}

std::string folder_identity(const Path& folder) {
  struct statx status{};
  if (statx(AT_FDCWD, folder.c_str(), 0, STATX_INO | STATX_BTIME, &status) != 0)
    fail_errno("inspect", folder);
  if ((status.stx_mask & STATX_BTIME) == 0) status.stx_btime = {};
  return fmt::format("inode {}, born {}.{:09}", status.stx_ino, status.stx_btime.tv_sec,
                     status.stx_btime.tv_nsec);
}

std::vector<std::string> list_folder(const Path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) fail_io("list", folder, error);
  std::ranges::sort(names);
  return names;
}

std::uint64_t bytes_under(const Path& folder) {
  std::uint64_t bytes = 0;
  std::error_code vanished;  // a writer may be removing files meanwhile
  for (std::filesystem::directory_iterator entry(folder, vanished), end; entry != end;
       entry.increment(vanished)) {
    const std::uint64_t size = entry->file_size(vanished);
    bytes += vanished ? bytes_under(entry->path()) : size;
  }
  return bytes;
}

}  // namespace edgeloam::storage
