#pragma once

#include <string_view>

#include "storage/import/parse/row_layout.h"
#include "storage/text/block_reader.h"

namespace edgeloam::storage {

bool has_matrix_market_banner(std::string_view text);

/// Reads the banner and the size line, and leaves the reader at the first entry.
RowLayout read_matrix_market_head(BlockReader& reader);

}  // namespace edgeloam::storage
