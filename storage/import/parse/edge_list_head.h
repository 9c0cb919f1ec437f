#pragma once

#include <edgeloam/import_options.h>

#include <string>

#include "storage/import/parse/row_layout.h"
#include "storage/text/block_reader.h"

namespace edgeloam::storage {

/// Finds an edge list's separator, header and columns, and leaves the reader at its first edge.
RowLayout read_edge_list_head(BlockReader& reader, const EdgeFile& file,
                              const ImportOptions& options, const KnownId& is_known_id);

}  // namespace edgeloam::storage
