#pragma once

#include <utility>

#include "tests/crash/unreliable_disks.h"

namespace edgeloam::test {

/// A file system that two hosts share. A thread is on the second while it has an OnSecondHost, and
/// that host's mount has these locks.
class SharedDisk : public QuickDisk {
 public:
  enum class Locks {
    kCrossHosts,  ///< As NFS has by default.
    kLocal,       ///< As with its option nolock: they work, and no other host sees them.
    kNone,        ///< As Lustre has without its option flock.
  };

  class OnSecondHost {
   public:
    OnSecondHost() : before_(std::exchange(is_second_host, true)) {}
    OnSecondHost(const OnSecondHost&) = delete;
    OnSecondHost& operator=(const OnSecondHost&) = delete;
    ~OnSecondHost() { is_second_host = before_; }

   private:
    bool before_;
  };

  explicit SharedDisk(Locks locks) : locks_(locks) {}

  storage::LockResult lock(const storage::File& file, storage::LockKind kind,
                           storage::ByteRange range) override {
    if (has(Locks::kNone)) return storage::LockResult::kUnsupported;
    return FileSystem::lock(file, kind, {.start = range.start + shift(), .count = range.count});
  }
  std::optional<std::uint64_t> find_lock(const storage::File& file, storage::LockKind kind,
                                         storage::ByteRange range) override {
    if (has(Locks::kNone)) return std::nullopt;
    const auto found =
        FileSystem::find_lock(file, kind, {.start = range.start + shift(), .count = range.count});
    return found ? std::optional(*found - shift()) : std::nullopt;
  }
  std::string mount_options(const storage::File& /*file*/) override {
    return has(Locks::kLocal) ? "rw,vers=3,hard,nolock,local_lock=all"
                              : "rw,vers=4.2,local_lock=none";
  }

 private:
  bool has(Locks locks) const { return is_second_host && locks_ == locks; }
  // Local locks lie on bytes that no other host uses.
  std::uint64_t shift() const { return has(Locks::kLocal) ? std::uint64_t{1} << 60 : 0; }

  static inline thread_local bool is_second_host = false;
  Locks locks_;
};

}  // namespace edgeloam::test
