#pragma once

#include <optional>
#include <span>
#include <vector>

#include "storage/catalog/catalog.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

/// A store under construction. It is built in place, so that its folder may be a mount point, and
/// becomes a store by one rename. Unless finish() succeeds, everything in it is removed; what a
/// killed process left is removed by the next attempt.
class NewStore {
 public:
  /// Throws kAlreadyExists unless the folder is new or empty.
  explicit NewStore(Path folder);
  NewStore(const NewStore&) = delete;
  NewStore& operator=(const NewStore&) = delete;
  ~NewStore();

  /// Makes the store's subfolder in each of the user's folders, and enters them in the manifest.
  /// They are removed with the rest. Call it at most once.
  void add_drives(std::span<const Path> folders, records::Manifest& manifest);

  /// Requires that the segments which `contents` names are sealed. The store gets an id of its own.
  void finish(CatalogContents contents);

 private:
  void claim_folder();
  void remove_contents();
  void abandon() noexcept;

  Path folder_;
  std::optional<File> lock_;
  std::vector<Path> drives_;
  bool made_folder_ = false;
  bool owns_contents_ = false;
};

}  // namespace edgeloam::storage
