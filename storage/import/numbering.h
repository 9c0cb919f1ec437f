#pragma once

#include <cstdint>

#include "storage/base/budget.h"
#include "storage/format/records_types.h"
#include "storage/import/edge_blocks.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

/// Numbers the ids in sorted order, seals them, and replaces each key in the edges by its index.
records::IdRun number_vertices(ParsedInput& input, const Path& store, std::int64_t segment_id,
                               const Budget& budget);

}  // namespace edgeloam::storage
