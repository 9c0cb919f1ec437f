#pragma once

#include "storage/import/parse/reading.h"

namespace edgeloam::storage {

/// Rows of head, relation and tail, or in the order that a header or the options give.
void read_triples(BlockReader& reader, const EdgeFile& file, const Reading& reading);

}  // namespace edgeloam::storage
