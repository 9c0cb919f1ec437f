#pragma once

#include "storage/import/parse/reading.h"

namespace edgeloam::storage {

/// Whether it is an .e file with a .v or .properties beside it.
bool is_graphalytics(const Path& path);

/// Reads all three files of an LDBC Graphalytics graph, given its .e.
void read_graphalytics(const EdgeFile& file, const Reading& reading);

}  // namespace edgeloam::storage
