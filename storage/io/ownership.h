#pragma once

#include <optional>

#include "storage/io/file.h"

namespace edgeloam::storage {

/// The owner, group and mode that a store's new files get. They follow the store and not the
/// process, or `sudo edgeloam compact` would lock users out, and a loose umask would let others in.
class Ownership {
 public:
  /// That of the model in the held folder. Without one, root's files go to the folder's owner.
  static Ownership for_new(const Location& location);
  static Ownership like(const struct stat& model);
  static Ownership for_owner_alone() {
    Ownership ownership;
    ownership.mode_ = S_IRUSR | S_IWUSR;
    return ownership;
  }

  /// To create them with.
  mode_t file_mode() const { return mode_.value_or(DEFFILEMODE); }
  mode_t folder_mode() const;

  /// As far as this process and the file system allow.
  void give_to(const File& made) const;

 private:
  std::optional<uid_t> user_;
  std::optional<gid_t> group_;
  std::optional<mode_t> mode_;
};

}  // namespace edgeloam::storage
