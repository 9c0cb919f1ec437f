#pragma once

#include <edgeloam/repair.h>

#include "storage/io/location.h"

namespace edgeloam::storage {

/// Writes new segments beside the damaged ones, and then installs them by one atomic step.
RepairReport repair_store(const Path& path, const RepairOptions& options);

}  // namespace edgeloam::storage
