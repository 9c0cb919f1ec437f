// File systems that stand in for the real one while they live.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "storage/io/file_system.h"

namespace edgeloam::test {

/// Skips syncs, which only cost time where no power is cut.
class QuickDisk : public storage::FileSystem {
 public:
  QuickDisk() { substitute(this); }
  ~QuickDisk() override { substitute(nullptr); }

  void sync(const storage::File& /*file*/) override {}
  void sync_folder(const storage::Location& /*folder*/) override {}
};

/// Fails one change, and if `lasting` all that follow until heal(). A failed append is half done.
class FailingDisk : public QuickDisk {
 public:
  FailingDisk(int changes_before, std::errc cause, bool lasting)
      : left_(changes_before), cause_(cause), lasting_(lasting) {}

  bool has_failed() const { return left_ < 0; }
  void fail_after(int changes) { left_ = changes; }
  /// Ends the process at that change, so that nothing is tidied up.
  void kill_instead() { kills_ = true; }
  void heal() { lasting_ = false; }
  /// Changes to the paths that start so neither count nor fail.
  void spare(std::vector<std::string> prefixes) { spared_ = std::move(prefixes); }

  storage::File create(const storage::Location& path) override;
  void write(const storage::File& file, std::uint64_t offset,
             std::span<const std::byte> bytes) override;
  void truncate(const storage::File& file, std::uint64_t size) override;
  void sync(const storage::File& file) override { change(file.path()); }
  void make_folder(const storage::Location& folder) override;
  void sync_folder(const storage::Location& folder) override { change(folder); }
  void rename(const storage::Location& from, const storage::Location& to) override;
  void remove(const storage::Location& path) override;

 private:
  void change(const storage::Location& path);

  std::atomic<int> left_;
  std::errc cause_;
  std::atomic<bool> lasting_;
  bool kills_ = false;
  std::vector<std::string> spared_;
};

/// Files by their relative paths; a folder has no contents.
using DiskImage = std::map<storage::Path, std::optional<std::string>>;

void lay_out(const DiskImage& image, const storage::Path& root);

/// Keeps what has been synced under an empty `root` apart from what has only been written. Before
/// and after each sync it reports what a power cut might leave: only synced names and bytes; all
/// names but only synced bytes; or all names and some of the unsynced bytes.
class VolatileDisk : public QuickDisk {
 public:
  VolatileDisk(storage::Path root, std::function<void(DiskImage)> on_image);

  storage::File create(const storage::Location& path) override;
  storage::File open_to_overwrite(const storage::Location& path) override;
  void write(const storage::File& file, std::uint64_t offset,
             std::span<const std::byte> bytes) override;
  void truncate(const storage::File& file, std::uint64_t size) override;
  void sync(const storage::File& file) override;
  void make_folder(const storage::Location& folder) override;
  void sync_folder(const storage::Location& folder) override;
  void rename(const storage::Location& from, const storage::Location& to) override;
  void remove(const storage::Location& path) override;

  void cut_power();

 private:
  struct Node;
  using Entries = std::map<std::string, std::shared_ptr<Node>>;
  struct Node {
    bool is_folder = false;
    std::string written;
    std::string synced;
    Entries entries;
    Entries synced_entries;
  };
  enum class Survivors { kSyncedOnly, kNames, kNamesAndSomeBytes };

  std::shared_ptr<Node>& entry(const storage::Location& path);
  void forget(const storage::Location& path);
  void track(const storage::File& file);
  std::string half_written(const Node& file);
  void capture(const Node& folder, const storage::Path& at, Survivors survivors, DiskImage& image);

  storage::Path root_;
  std::function<void(DiskImage)> on_image_;
  std::recursive_mutex mutex_;
  std::shared_ptr<Node> top_ = std::make_shared<Node>();
  std::map<ino_t, std::shared_ptr<Node>> files_;
  std::mt19937 random_{1};
};

}  // namespace edgeloam::test
