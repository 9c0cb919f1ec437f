#pragma once

#include <edgeloam/import_options.h>

#include <cstdint>

#include "storage/io/file.h"

namespace edgeloam::storage {

/// Throws kIo, with the amounts, where a drive surely lacks the room for a store of that many
/// edges, and for sorting those beyond `sort_bytes` of memory.
void require_disk_room(const Path& store, std::uint64_t edges, const ImportOptions& options,
                       std::uint64_t sort_bytes);

}  // namespace edgeloam::storage
