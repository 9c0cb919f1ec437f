#include "storage/io/file_system.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>

namespace edgeloam::storage {
namespace {

std::atomic<FileSystem*> substituted = nullptr;

}  // namespace

FileSystem& FileSystem::current() {
  static FileSystem real;
  FileSystem* substitute = substituted.load();
  return substitute != nullptr ? *substitute : real;
}

void FileSystem::substitute(FileSystem* file_system) { substituted = file_system; }

File FileSystem::create(const Path& path) { return {path, O_WRONLY | O_CREAT | O_TRUNC}; }

File FileSystem::open_to_overwrite(const Path& path) { return {path, O_WRONLY | O_CREAT}; }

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

void FileSystem::sync(const File& file) {
  if (fdatasync(file.descriptor()) != 0) fail_errno("sync", file.path());
}

void FileSystem::make_folder(const Path& folder) {
  if (mkdir(folder.c_str(), 0777) != 0) fail_errno("create", folder);
}

void FileSystem::sync_folder(const Path& folder) {
  if (fsync(File::open_to_read(folder).descriptor()) != 0) fail_errno("sync", folder);
}

void FileSystem::rename(const Path& from, const Path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail_errno("rename", from);
}

void FileSystem::link(const Path& existing, const Path& name) {
  if (::link(existing.c_str(), name.c_str()) != 0) fail_errno("link", name);
}

void FileSystem::remove(const Path& path) {
  if (std::remove(path.c_str()) != 0) fail_errno("remove", path);
}

void FileSystem::write_synced(const Path& path, std::string_view contents) {
  const File file = create(path);
  write(file, 0, std::as_bytes(std::span(contents)));
  sync(file);
}

void FileSystem::remove_tree(const Path& path) {
  std::error_code missing;
  const auto status = std::filesystem::symlink_status(path, missing);
  if (!std::filesystem::exists(status)) return;
  if (std::filesystem::is_directory(status)) {
    for (const std::string& name : list_folder(path)) remove_tree(path / name);
  }
  remove(path);
}

}  // namespace edgeloam::storage
