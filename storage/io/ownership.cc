#include "storage/io/ownership.h"

#include <fcntl.h>

#include <cerrno>

namespace edgeloam::storage {

Ownership Ownership::for_new(const Location& location) {
  struct stat found{};
  if (location.model() != nullptr && fstatat(location.anchor(), location.model(), &found, 0) == 0)
    return like(found);
  Ownership ownership;
  if (location.is_anchored() && geteuid() == 0 && fstat(location.anchor(), &found) == 0 &&
      found.st_uid != 0) {
    ownership.user_ = found.st_uid;
    ownership.group_ = found.st_gid;
  }
  return ownership;
}

Ownership Ownership::like(const struct stat& model) {
  Ownership ownership;
  if (geteuid() == 0) ownership.user_ = model.st_uid;
  ownership.group_ = model.st_gid;
  ownership.mode_ = (model.st_mode & DEFFILEMODE) | S_IRUSR | S_IWUSR;
  return ownership;
}

mode_t Ownership::folder_mode() const {
  const mode_t readers = file_mode() & (S_IRUSR | S_IRGRP | S_IROTH);
  return file_mode() | readers >> 2;
}

void Ownership::give_to(const File& made) const {
  const struct stat now = made.status();
  const uid_t user = user_.value_or(now.st_uid);
  const gid_t group = group_.value_or(now.st_gid);
  const bool is_given =
      (user == now.st_uid && group == now.st_gid) || fchown(made.descriptor(), user, group) == 0;
  // As where a server maps root to another user, or this user is not in the group.
  if (!is_given && errno != EPERM && errno != EINVAL && errno != EOPNOTSUPP)
    fail_errno("set the owner of", made.path());
  if (!mode_) return;
  mode_t mode = S_ISDIR(now.st_mode) ? folder_mode() | (now.st_mode & S_ISGID) : file_mode();
  if (!is_given && group != now.st_gid) mode &= ~mode_t{S_IRWXG} | (mode & S_IRWXO) << 3;
  if (mode != (now.st_mode & ALLPERMS)) fchmod(made.descriptor(), mode);  // some have no modes
}

}  // namespace edgeloam::storage
