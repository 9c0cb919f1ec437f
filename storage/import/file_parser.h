#pragma once

#include <edgeloam/import_options.h>

#include "storage/base/budget.h"
#include "storage/base/progress_meter.h"
#include "storage/import/edge_blocks.h"
#include "storage/text/block_reader.h"

namespace edgeloam::storage {

/// Adds a file's edges to `input`, parsing its blocks on all threads. Throws kBadInput for the
/// first fault in the file. Progress is in bytes of the file.
void parse_file(BlockReader& reader, const EdgeFile& file, const ImportOptions& options,
                const Budget& budget, ProgressMeter& progress, ParsedInput& input);

}  // namespace edgeloam::storage
