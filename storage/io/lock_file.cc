#include "storage/io/lock_file.h"

#include <fcntl.h>
#include <pthread.h>

#include <mutex>
#include <set>

#include "storage/base/fail.h"
#include "storage/base/fork_gate.h"

namespace edgeloam::storage {
namespace {

// Changed only behind the fork gate, so a child finds it whole.
std::mutex lock_files_mutex;
auto* const lock_descriptors = new std::set<int>();

// Each number stays taken, so that whatever still holds one cannot reach another file by it.
void drop_lock_files() {
  const int inert = open("/", O_PATH | O_CLOEXEC);
  for (const int descriptor : *lock_descriptors)
    inert >= 0 ? dup3(inert, descriptor, O_CLOEXEC) : close(descriptor);
  close(inert);
  lock_descriptors->clear();
}

[[maybe_unused]] const int lock_files_watched = pthread_atfork(nullptr, nullptr, drop_lock_files);

[[noreturn]] void fail_no_locks(const File& file, std::string_view cause) {
  fail(ErrorCode::kUnsupported,
       "cannot write to {}: its file system {}, so nothing would keep out a second writer; mount "
       "it with locks, or write a copy on a local drive",
       file.path().parent_path().string(), cause);
}

}  // namespace

LockFile::LockFile(const Location& location) {
  const auto no_fork = hold_off_forks();
  file_.emplace(FileSystem::current().open_to_overwrite(location));
  const std::scoped_lock lock(lock_files_mutex);
  lock_descriptors->insert(file_->descriptor());
}

LockFile::~LockFile() {
  try {
    unlock({.start = 0, .count = kWholeFile});  // a child that is about to exec still shares it
  } catch (const Error&) {                      // NOLINT(bugprone-empty-catch): closing does it too
  }
  const auto no_fork = hold_off_forks();
  const std::scoped_lock lock(lock_files_mutex);
  lock_descriptors->erase(file_->descriptor());
  file_.reset();
}

bool LockFile::try_lock(ByteRange range) const {
  const LockResult result = FileSystem::current().lock(*file_, LockKind::kExclusive, range);
  if (result == LockResult::kUnsupported) fail_no_locks(*file_, "has no locks");
  return result == LockResult::kDone;
}

void LockFile::unlock(ByteRange range) const {
  FileSystem::current().lock(*file_, LockKind::kNone, range);
}

void LockFile::require_locks_to_cross_hosts() const {
  const std::string options = "," + FileSystem::current().mount_options(*file_) + ",";
  // Those of NFS, then Lustre's, then SMB's.
  for (const char* option :
       {"nolock", "local_lock=all", "local_lock=posix", "localflock", "nobrl"}) {
    if (options.find(fmt::format(",{},", option)) != std::string::npos)
      fail_no_locks(*file_,
                    fmt::format("is mounted with {}, which keeps locks on this host", option));
  }
}

}  // namespace edgeloam::storage
