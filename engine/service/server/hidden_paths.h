#pragma once

#include <edgeloam/error.h>

#include <span>

#include "storage/io/location.h"

namespace edgeloam::service {

/// A message as a client may see it. The store's folders become "DB" and "DRIVE-N", and any other
/// absolute path its last name. What is in quotes is the client's own text, and stays.
Diagnostic without_paths(const Diagnostic& whole, std::span<const storage::Location> folders);

}  // namespace edgeloam::service
