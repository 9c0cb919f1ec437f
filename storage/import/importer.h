#pragma once

#include <edgeloam/import_options.h>

#include <span>

#include "storage/io/file.h"

namespace edgeloam::storage {

/// Parses the files, numbers their ids, sorts the edges into partitions, and publishes the store.
ImportSummary import_store(const Path& folder, std::span<const Path> files,
                           const ImportOptions& options);

}  // namespace edgeloam::storage
