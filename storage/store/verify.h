#pragma once

#include <edgeloam/types.h>

#include <string>
#include <vector>

#include "storage/io/file.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::storage {

/// A line for each damaged file of the latest snapshot, the catalog, and the segments that they
/// name. It changes nothing, and a writer may run.
std::vector<std::string> verify_store(const Path& path, const Runtime& runtime,
                                      const ProgressHandler& on_progress);

}  // namespace edgeloam::storage
