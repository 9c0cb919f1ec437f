#pragma once

#include <edgeloam/import_options.h>

#include <cstdint>

#include "storage/import/parse/parsed_input.h"

namespace edgeloam::storage {

/// Throws kIo, with the amounts, where a drive surely lacks the room to sort and store that many
/// edges of the kind that `input` has, and its columns.
void require_disk_room(const Location& store, std::uint64_t edges, const ParsedInput& input,
                       const ImportOptions& options);

}  // namespace edgeloam::storage
