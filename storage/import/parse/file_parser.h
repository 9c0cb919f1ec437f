#pragma once

#include <edgeloam/import_options.h>

#include <cstdint>

#include "storage/import/parse/reading.h"

namespace edgeloam::storage {

/// Adds the edges in the rest of a text file, parsing its blocks on all threads, and returns how
/// many rows it had, skipped ones too. Throws kBadInput for the first fault in the file. `options`
/// take the place of the reading's own.
std::uint64_t parse_file(BlockReader& reader, const EdgeFile& file, const ImportOptions& options,
                         const Reading& reading);

}  // namespace edgeloam::storage
