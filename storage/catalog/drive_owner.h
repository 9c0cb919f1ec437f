// Whose a drive is. A copy of a store's folder names the same drives as the original, and two
// writers would remove and overwrite each other's segments. So a drive outside the store has an
// OWNER file, with an identity that a renamed store keeps and that a copy lacks.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>

#include "storage/catalog/catalog.h"
#include "storage/io/lock_file.h"

namespace edgeloam::storage {

/// Makes the drive's subfolder, durably, as this store's.
void make_drive(const Location& store, const Path& drive);
/// Undoes that, durably. It leaves a drive alone that may be another store's.
void remove_drive(const Location& store, const Path& drive);

/// A message that names the cure, if one of the drives is another store's.
std::optional<std::string> why_not_owner(const Location& store, std::span<const Path> drives);

/// The right to write and remove segments on a store's drives. It takes over those with no OWNER.
class DriveClaim {
 public:
  enum class Purpose { kWrite, kMend };

  /// Requires the store's writer lock. All drives must be there and no other store's, for which it
  /// throws kAlreadyExists. They must be whole too, unless they are to be mended, and
  /// are this store's or empty.
  DriveClaim(const Location& store, const CatalogContents& published, Purpose purpose);

 private:
  std::deque<LockFile> locks_;
};

}  // namespace edgeloam::storage
