#pragma once

#include <optional>
#include <span>
#include <vector>

#include "storage/catalog/store_state.h"
#include "storage/io/lock_file.h"

namespace edgeloam::storage {

/// A store under construction. It is built in place, so that its folder may be a mount point, and
/// becomes a store by one rename. Unless finish() succeeds, everything in it is removed; what a
/// killed process left is removed by the next attempt.
class NewStore {
 public:
  /// Throws kAlreadyExists unless the folder is new or empty. A copy gets the owner, group
  /// and modes of its `original`. An empty one is a server's, whose copy only its maker may read.
  explicit NewStore(const Path& path, const std::optional<Location>& original = {});
  NewStore(const NewStore&) = delete;
  NewStore& operator=(const NewStore&) = delete;
  ~NewStore();

  const Location& location() const { return folder_; }

  /// Makes the store's subfolder in each of the user's folders, and enters them in the manifest.
  /// They are removed with the rest. Call it at most once.
  void add_drives(std::span<const Path> folders, records::Manifest& manifest);

  /// Requires that the segments which the catalog names are sealed. The store gets a history of its
  /// own.
  void finish(StoreState state);

 private:
  void claim_folder(const Path& path);
  void lock_marker();
  void take_ownership_of(const Location& original) const;
  void remove_contents();
  void abandon() noexcept;

  Location folder_;
  std::optional<LockFile> marker_;
  std::vector<Path> drives_;
  bool made_folder_ = false;
  bool owns_contents_ = false;
};

}  // namespace edgeloam::storage
