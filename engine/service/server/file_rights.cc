#include "engine/service/server/file_rights.h"

#include <grp.h>
#include <pwd.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "storage/base/fail.h"
#include "storage/base/fork_gate.h"
#include "storage/io/file.h"

namespace edgeloam::service {
namespace {

std::vector<gid_t> groups_of(uid_t user) {
  const auto no_fork = hold_off_forks();  // the name service takes locks
  passwd entry{};
  passwd* found = nullptr;
  std::vector<char> text(64 << 10);
  getpwuid_r(user, &entry, text.data(), text.size(), &found);
  if (found == nullptr) return {};
  std::vector<gid_t> groups(NGROUPS_MAX);
  int count = NGROUPS_MAX;
  groups.resize(getgrouplist(entry.pw_name, entry.pw_gid, groups.data(), &count) < 0 ? 0 : count);
  return groups;
}

class ModeReader {
 public:
  explicit ModeReader(uid_t user) : user_(user), groups_(groups_of(user)) {}

  // R_OK and W_OK, as far as the user has them on the folder and on everything in it.
  int on_tree(const storage::Path& path) const {
    const auto status = storage::status_of(path);
    // One that is missing has just been removed by a writer.
    if (!status || path.filename() == "lost+found") return R_OK | W_OK;
    int rights = on_file(path, *status);
    if (!S_ISDIR(status->st_mode)) return rights;
    if ((rights & X_OK) == 0) return 0;
    std::error_code removed;
    for (const auto& entry : std::filesystem::directory_iterator(path, removed))
      rights &= on_tree(entry.path());
    return rights;
  }

  bool may_reach(storage::Path path) const {
    while (path != path.root_path()) {
      path = path.parent_path();
      const auto status = storage::status_of(path);
      if (!status || (on_file(path, *status) & X_OK) == 0) return false;
    }
    return true;
  }

 private:
  int on_file(const storage::Path& path, const struct stat& status) const {
    const auto bits = [&](int shift) { return static_cast<int>(status.st_mode >> shift & 7); };
    if (status.st_uid == user_) return bits(6);
    for (const char* list : {"system.posix_acl_access", "system.nfs4_acl"}) {
      if (getxattr(path.c_str(), list, nullptr, 0) > 0) return 0;
    }
    if (groups_.empty()) return bits(3) & bits(0);  // it may be in any group
    return std::ranges::count(groups_, status.st_gid) != 0 ? bits(3) : bits(0);
  }

  uid_t user_;
  std::vector<gid_t> groups_;
};

}  // namespace

std::optional<Access> rights_of(uid_t user, std::span<const storage::Location> folders) {
  if (user == 0 || user == geteuid()) return Access::kWrite;
  int rights = folders.empty() ? 0 : R_OK | W_OK;
  try {
    const ModeReader modes(user);
    for (const storage::Location& folder : folders) {
      // Where it is now, with no symbolic link on the way.
      const storage::Path path = std::filesystem::canonical(
          fmt::format("/proc/self/fd/{}", storage::File::open_to_read(folder).descriptor()));
      rights &= modes.may_reach(path) ? modes.on_tree(path) : 0;
    }
  } catch (const std::exception&) {
    return std::nullopt;
  }
  if ((rights & R_OK) == 0) return std::nullopt;
  return (rights & W_OK) != 0 ? Access::kWrite : Access::kRead;
}

}  // namespace edgeloam::service
