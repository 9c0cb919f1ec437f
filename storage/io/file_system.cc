#include "storage/io/file_system.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <fstream>
#include <sstream>

#include "storage/base/fail.h"
#include "storage/io/ownership.h"

namespace edgeloam::storage {
namespace {

// Never destroyed, since threads may still write while the process exits.
union RealFileSystem {
  constexpr RealFileSystem() : files() {}
  ~RealFileSystem() {}
  FileSystem files;
};
constinit RealFileSystem real_file_system;
std::atomic<FileSystem*> substituted = nullptr;

File make_file(const Location& location, int flags) {
  const Ownership ownership = Ownership::for_new(location);
  File made(location, O_RDWR | O_CREAT | flags, ownership.file_mode());
  ownership.give_to(made);
  return made;
}

std::optional<struct stat> link_status(const Location& location) {
  struct stat status{};
  if (fstatat(location.anchor(), location.relative(), &status, AT_SYMLINK_NOFOLLOW) != 0)
    return std::nullopt;
  return status;
}

struct flock lock_request(LockKind kind, ByteRange range) {
  struct flock request{};
  request.l_type = kind == LockKind::kNone     ? F_UNLCK
                   : kind == LockKind::kShared ? F_RDLCK
                                               : F_WRLCK;
  request.l_start = static_cast<off_t>(range.start);
  request.l_len = static_cast<off_t>(range.count);
  return request;
}

// Lustre without its flock option says ENOSYS, and NFS without a lock daemon ENOLCK.
bool means_no_locks(int error) { return error == ENOSYS || error == ENOLCK || error == EOPNOTSUPP; }

}  // namespace

FileSystem& FileSystem::current() {
  FileSystem* substitute = substituted.load();
  return substitute != nullptr ? *substitute : real_file_system.files;
}

void FileSystem::substitute(FileSystem* file_system) { substituted = file_system; }

File FileSystem::create(const Location& file) { return make_file(file, O_EXCL); }

File FileSystem::open_to_overwrite(const Location& file) {
  if (path_exists(file)) return {file, O_RDWR};
  return make_file(file, O_NOFOLLOW);
}

void FileSystem::write(const File& file, std::uint64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written =
        pwrite(file.descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_errno("write", file.path());
    offset += written;
    bytes = bytes.subspan(written);
  }
}

void FileSystem::truncate(const File& file, std::uint64_t size) {
  if (ftruncate(file.descriptor(), static_cast<off_t>(size)) != 0)
    fail_errno("shorten", file.path());
}

void FileSystem::sync(const File& file) {
  if (fdatasync(file.descriptor()) != 0) fail_errno("sync", file.path());
}

void FileSystem::make_folder(const Location& folder) {
  const Ownership ownership = Ownership::for_new(folder);
  if (mkdirat(folder.anchor(), folder.relative(), ownership.folder_mode()) != 0)
    fail_errno("create", folder);
  ownership.give_to(File(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
}

void FileSystem::sync_folder(const Location& folder) {
  if (fsync(File::open_to_read(folder).descriptor()) != 0) fail_errno("sync", folder);
}

void FileSystem::rename(const Location& from, const Location& to) {
  if (renameat(from.anchor(), from.relative(), to.anchor(), to.relative()) != 0)
    fail_errno("rename", from);
}

void FileSystem::remove(const Location& location) {
  const auto status = link_status(location);
  const int flags = status && S_ISDIR(status->st_mode) ? AT_REMOVEDIR : 0;
  if (unlinkat(location.anchor(), location.relative(), flags) != 0) fail_errno("remove", location);
}

LockResult FileSystem::lock(const File& file, LockKind kind, ByteRange range) {
  struct flock request = lock_request(kind, range);
  while (fcntl(file.descriptor(), F_OFD_SETLK, &request) != 0) {
    if (errno == EAGAIN || errno == EACCES) return LockResult::kBusy;
    if (means_no_locks(errno)) return LockResult::kUnsupported;
    if (errno != EINTR) fail_errno("lock", file.path());
  }
  return LockResult::kDone;
}

std::optional<std::uint64_t> FileSystem::find_lock(const File& file, LockKind kind,
                                                   ByteRange range) {
  struct flock request = lock_request(kind, range);
  while (fcntl(file.descriptor(), F_OFD_GETLK, &request) != 0) {
    if (means_no_locks(errno)) return std::nullopt;
    if (errno != EINTR) fail_errno("test a lock on", file.path());
  }
  return request.l_type == F_UNLCK ? std::nullopt : std::optional<std::uint64_t>(request.l_start);
}

// In a line of mountinfo, the third word is the device and the last holds its options.
std::string FileSystem::mount_options(const File& file) {
  const dev_t device = file.status().st_dev;
  const std::string wanted = fmt::format("{}:{}", major(device), minor(device));
  std::ifstream mounts("/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::string word;
    std::istringstream(line) >> word >> word >> word;
    if (word == wanted) return line.substr(line.rfind(' ') + 1);
  }
  return {};
}

void FileSystem::write_synced(const Location& file, std::string_view contents) {
  const File made = create(file);
  write(made, 0, std::as_bytes(std::span(contents)));
  sync(made);
}

void FileSystem::remove_tree(const Location& location) {
  const auto status = link_status(location);
  if (!status) return;
  if (S_ISDIR(status->st_mode)) {
    for (const std::string& name : list_folder(location)) remove_tree(location / name);
  }
  remove(location);
}

}  // namespace edgeloam::storage
