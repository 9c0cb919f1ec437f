#pragma once

#include <edgeloam/import_options.h>

#include <span>

#include "storage/store/writer.h"

namespace edgeloam::storage {

/// Adds the files' vertices and edges to a store as one commit. The summary counts what is new.
ImportSummary append_to_store(Writer& writer, std::span<const EdgeFile> files,
                              const ImportOptions& options);

}  // namespace edgeloam::storage
