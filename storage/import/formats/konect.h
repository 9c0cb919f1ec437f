#pragma once

#include <string_view>

#include "storage/import/parse/reading.h"

namespace edgeloam::storage {

/// Whether the first line is such as "% sym unweighted".
bool has_konect_banner(std::string_view text);

/// The two sides of a bipartite file that is given no types are "left" and "right".
void read_konect(BlockReader& reader, EdgeFile file, const Reading& reading);

}  // namespace edgeloam::storage
