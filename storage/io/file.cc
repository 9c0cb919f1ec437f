#include "storage/io/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "storage/base/fail.h"

namespace edgeloam::storage {
namespace {

// NFS says ESTALE of what lies below a folder that another host removed.
bool means_absent(int error) { return error == ENOENT || error == ENOTDIR || error == ESTALE; }

bool same_inode(const struct stat& one, const struct stat& other) {
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

// Asking for a file's times makes Linux update them at its next write, which slows the next sync.
struct statx part_of_status(const File& file, unsigned mask) {
  struct statx status{};
  if (statx(file.descriptor(), "", AT_EMPTY_PATH, mask, &status) != 0)
    fail_errno("inspect", file.path());
  return status;
}

// Other errors of kIo, such as a refused permission or too many open files, say nothing of the
// bytes.
struct ReadError : Error {
  using Error::Error;
};

}  // namespace

void fail_io(std::string_view action, const Location& path, std::error_code cause) {
  fail(cause == std::errc::no_such_file_or_directory ? ErrorCode::kNotFound : ErrorCode::kIo,
       "cannot {} {}: {}", action, path.string(), cause.message());
}

void fail_errno(std::string_view action, const Location& path) {
  fail_io(action, path, {errno, std::generic_category()});
}

void fail_damaged(const Location& path, std::string_view cause) {
  fail(ErrorCode::kCorruption, "{} is damaged: {}", path.string(), cause);
}

bool is_damage(const Error& error) {
  return error.code() == ErrorCode::kCorruption ||
         dynamic_cast<const ReadError*>(&error) != nullptr;
}

File::File(const Location& location, int flags, mode_t mode)
    : path_(location.path()),
      descriptor_(openat(location.anchor(), location.relative(), flags | O_CLOEXEC, mode)) {
  if (descriptor_ < 0) fail_errno((flags & O_CREAT) != 0 ? "create" : "open", path_);
}

File File::open_to_read(const Location& location) { return {location, O_RDONLY}; }

std::optional<File> File::open_if_present(const Location& location) {
  const int descriptor = openat(location.anchor(), location.relative(), O_RDONLY | O_CLOEXEC);
  if (descriptor >= 0) return adopt(location.path(), descriptor);
  if (!means_absent(errno)) fail_errno("open", location);
  return std::nullopt;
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
  if (file.descriptor_ < 0) fail_errno("open", Path("standard input"));
  return file;
}

void File::start_writeback(std::uint64_t offset, std::size_t bytes) const {
  sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes),
                  SYNC_FILE_RANGE_WRITE);
}

bool File::bypass_page_cache() const { return fcntl(descriptor_, F_SETFL, O_DIRECT) == 0; }

void File::advise(int advice, std::uint64_t offset, std::uint64_t bytes) const {
  posix_fadvise(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes), advice);
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

struct stat File::status() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail_errno("inspect", path_);
  return status;
}

std::uint64_t File::size() const { return part_of_status(*this, STATX_SIZE).stx_size; }
unsigned File::link_count() const { return part_of_status(*this, STATX_NLINK).stx_nlink; }

bool File::is_at(const Location& location) const {
  const auto named = status_of(location);
  return named && same_inode(*named, status());
}

void File::read(std::uint64_t offset, std::span<std::byte> into, ReadCall call) const {
  while (!into.empty()) {
    const ssize_t got = call(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0 && (errno == EIO || errno == EBADMSG || errno == EUCLEAN)) {
      throw ReadError(ErrorCode::kIo, fmt::format("cannot read {}: {}", path_.string(),
                                                  std::generic_category().message(errno)));
    }
    if (got < 0) fail_errno("read", path_);
    if (got == 0) fail_damaged(path_, fmt::format("it ends at byte {}", offset));
    offset += got;
    into = into.subspan(got);
  }
}

bool File::try_read(std::uint64_t offset, std::span<std::byte> into) const {
  return !damage_in([&] { read(offset, into); });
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

std::optional<struct stat> status_of(const Location& location) {
  struct stat status{};
  if (fstatat(location.anchor(), location.relative(), &status, 0) == 0) return status;
  if (!means_absent(errno)) fail_errno("inspect", location);
  return std::nullopt;
}

bool path_exists(const Location& location) { return status_of(location).has_value(); }

bool is_folder(const Location& location) {
  const auto status = status_of(location);
  return status && S_ISDIR(status->st_mode);
}

bool leads_to(const Location& location, const struct stat& file) {
  struct statx found{};  // as in part_of_status()
  return statx(location.anchor(), location.relative(), 0, STATX_INO, &found) == 0 &&
         found.stx_ino == file.st_ino &&
         makedev(found.stx_dev_major, found.stx_dev_minor) == file.st_dev;
}

bool same_file(const Location& one, const Location& other) {
  struct stat status{};
  return fstatat(one.anchor(), one.relative(), &status, 0) == 0 && leads_to(other, status);
}

std::string folder_identity(const Location& folder) {
  struct statx status{};
  if (statx(folder.anchor(), folder.relative(), 0, STATX_INO | STATX_BTIME, &status) != 0)
    fail_errno("inspect", folder);
  if ((status.stx_mask & STATX_BTIME) == 0) status.stx_btime = {};
  return fmt::format("inode {}, born {}.{:09}", status.stx_ino, status.stx_btime.tv_sec,
                     status.stx_btime.tv_nsec);
}

std::vector<std::string> list_folder(const Location& folder) {
  dirent** entries = nullptr;
  const int count = scandirat(folder.anchor(), folder.relative(), &entries, nullptr, nullptr);
  if (count < 0) fail_errno("list", folder);
  std::vector<std::string> names;
  for (dirent* entry : std::span(entries, count)) {
    if (const std::string_view name = entry->d_name; name != "." && name != "..")
      names.emplace_back(name);
    std::free(entry);
  }
  std::free(static_cast<void*>(entries));
  std::ranges::sort(names);
  return names;
}

std::uint64_t used_bytes(const struct stat& file) {
  return std::min<std::uint64_t>(file.st_size, file.st_blocks * S_BLKSIZE);
}

std::uint64_t bytes_under(const Location& folder) {
  std::uint64_t bytes = 0;
  try {
    for (const std::string& name : list_folder(folder)) {
      if (const auto status = status_of(folder / name))
        bytes += S_ISDIR(status->st_mode) ? bytes_under(folder / name) : used_bytes(*status);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a writer may be removing it meanwhile
  }
  return bytes;
}

std::uint64_t free_bytes(const Location& folder) {
  struct statvfs drive{};
  if (fstatvfs(File(folder, O_PATH).descriptor(), &drive) != 0) fail_errno("inspect", folder);
  return drive.f_bavail * drive.f_frsize;
}

}  // namespace edgeloam::storage
