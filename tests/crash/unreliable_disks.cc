#include "tests/crash/unreliable_disks.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <tuple>
#include <utility>

namespace edgeloam::test {

using storage::File;
using storage::Location;
using storage::Path;

void FailingDisk::change(const Location& path) {
  for (const std::string& prefix : spared_) {
    if (path.string().starts_with(prefix)) return;
  }
  const int left = left_--;
  if (left == 0 && kills_) kill(getpid(), SIGKILL);
  if (left == 0 || (left < 0 && lasting_))
    storage::fail_io("change", path, make_error_code(cause_));
}

File FailingDisk::create(const Location& path) {
  change(path);
  return FileSystem::create(path);
}

void FailingDisk::write(const File& file, std::uint64_t offset, std::span<const std::byte> bytes) {
  if (offset + bytes.size() > file.size())
    FileSystem::write(file, offset, bytes.first(bytes.size() / 2));
  change(file.path());
  FileSystem::write(file, offset, bytes);
}

void FailingDisk::truncate(const File& file, std::uint64_t size) {
  if (cause_ != std::errc::no_space_on_device) change(file.path());
  FileSystem::truncate(file, size);
}

void FailingDisk::make_folder(const Location& folder) {
  change(folder);
  FileSystem::make_folder(folder);
}

void FailingDisk::rename(const Location& from, const Location& to) {
  change(from);
  FileSystem::rename(from, to);
}

void FailingDisk::remove(const Location& path) {
  if (cause_ != std::errc::no_space_on_device) change(path);
  FileSystem::remove(path);
}

void lay_out(const DiskImage& image, const Path& root) {
  remove_all(root);
  create_directory(root);
  for (const auto& [path, contents] : image) {
    if (contents) {
      std::ofstream(root / path, std::ios::binary) << *contents;
    } else {
      create_directory(root / path);
    }
  }
}

namespace {

ino_t inode_of(const File& file) {
  struct stat status{};
  fstat(file.descriptor(), &status);
  return status.st_ino;
}

}  // namespace

VolatileDisk::VolatileDisk(Path root, std::function<void(DiskImage)> on_image)
    : root_(std::move(root)), on_image_(std::move(on_image)) {}

std::shared_ptr<VolatileDisk::Node>& VolatileDisk::entry(const Location& path) {
  std::shared_ptr<Node>* node = &top_;
  for (const Path& name : path.path().lexically_normal().lexically_relative(root_)) {
    if (name != "." && !name.empty()) node = &(*node)->entries[name];
  }
  return *node;
}

void VolatileDisk::forget(const Location& path) {
  entry(path.path().parent_path())->entries.erase(path.path().filename());
}

void VolatileDisk::track(const File& file) {
  std::shared_ptr<Node>& node = entry(file.path());
  if (!node) node = std::make_shared<Node>();
  files_[inode_of(file)] = node;
  node->written.resize(file.size());
}

File VolatileDisk::create(const Location& path) {
  const std::scoped_lock lock(mutex_);
  File file = FileSystem::create(path);
  track(file);
  return file;
}

File VolatileDisk::open_to_overwrite(const Location& path) {
  const std::scoped_lock lock(mutex_);
  File file = FileSystem::open_to_overwrite(path);
  track(file);
  return file;
}

void VolatileDisk::write(const File& file, std::uint64_t offset, std::span<const std::byte> bytes) {
  const std::scoped_lock lock(mutex_);
  FileSystem::write(file, offset, bytes);
  files_.at(inode_of(file))
      ->written.replace(offset, bytes.size(), reinterpret_cast<const char*>(bytes.data()),
                        bytes.size());
}

void VolatileDisk::truncate(const File& file, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  FileSystem::truncate(file, size);
  files_.at(inode_of(file))->written.resize(size);
}

void VolatileDisk::sync(const File& file) {
  const std::scoped_lock lock(mutex_);
  cut_power();
  Node& node = *files_.at(inode_of(file));
  node.synced = node.written;
  cut_power();
}

void VolatileDisk::make_folder(const Location& folder) {
  const std::scoped_lock lock(mutex_);
  FileSystem::make_folder(folder);
  (entry(folder) = std::make_shared<Node>())->is_folder = true;
}

void VolatileDisk::sync_folder(const Location& folder) {
  const std::scoped_lock lock(mutex_);
  cut_power();
  entry(folder)->synced_entries = entry(folder)->entries;
  cut_power();
}

void VolatileDisk::rename(const Location& from, const Location& to) {
  const std::scoped_lock lock(mutex_);
  FileSystem::rename(from, to);
  entry(to) = entry(from);
  forget(from);
}

void VolatileDisk::remove(const Location& path) {
  const std::scoped_lock lock(mutex_);
  FileSystem::remove(path);
  forget(path);
}

void VolatileDisk::cut_power() {
  const std::scoped_lock lock(mutex_);
  for (const Survivors survivors :
       {Survivors::kSyncedOnly, Survivors::kNames, Survivors::kNamesAndSomeBytes}) {
    DiskImage image;
    capture(*top_, "", survivors, image);
    on_image_(std::move(image));
  }
}

// The new bytes up to some point, and the old ones from there on. Only a write within the first
// sector is sure to be whole.
std::string VolatileDisk::half_written(const Node& file) {
  constexpr std::size_t kSector = 512;
  const auto& [now, before] = std::tie(file.written, file.synced);
  const std::size_t same = std::ranges::mismatch(now, before).in1 - now.begin();
  const std::size_t last = now.find_last_not_of('\0') + 1;
  if (now.size() == before.size() && now.size() <= kSector)
    return random_() % 2 == 0 ? now : before;
  const std::size_t point = std::uniform_int_distribution(same, std::max(same, last))(random_);
  return now.substr(0, point) + before.substr(std::min(point, before.size()));
}

void VolatileDisk::capture(const Node& folder, const Path& at, Survivors survivors,
                           DiskImage& image) {
  for (const auto& [name, node] :
       survivors == Survivors::kSyncedOnly ? folder.synced_entries : folder.entries) {
    if (node->is_folder) {
      image[at / name] = std::nullopt;
      capture(*node, at / name, survivors, image);
    } else if (survivors == Survivors::kNamesAndSomeBytes &&
               node->written.size() >= node->synced.size()) {
      image[at / name] = half_written(*node);
    } else {
      image[at / name] = node->synced;
    }
  }
}

}  // namespace edgeloam::test
