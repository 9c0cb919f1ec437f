#pragma once

#include <edgeloam/database.h>
#include <sys/types.h>

#include <optional>
#include <span>

#include "storage/io/location.h"

namespace edgeloam::service {

/// What the file modes let a user do to all of a store, given its folders; empty for nothing. The
/// user's groups are those of the system's database. It errs toward refusal: where a file has an
/// access control list, only its owner is taken to have rights.
std::optional<Access> rights_of(uid_t user, std::span<const storage::Location> folders);

}  // namespace edgeloam::service
