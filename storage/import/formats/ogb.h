#pragma once

#include <cstdint>

#include "storage/import/parse/reading.h"

namespace edgeloam::storage {

/// Whether it is the folder of an Open Graph Benchmark data set, or the raw/ in one.
bool is_ogb_folder(const Path& path);
/// The size of the files that hold its edges.
std::uint64_t ogb_edge_bytes(const Path& folder);

/// Reads its vertices, edges and columns. A notice names the files and arrays that this leaves.
void read_ogb(const EdgeFile& folder, const Reading& reading);

}  // namespace edgeloam::storage
