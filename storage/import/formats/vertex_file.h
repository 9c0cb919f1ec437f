#pragma once

#include <cstdint>
#include <span>

#include "storage/import/parse/reading.h"

namespace edgeloam::storage {

/// Declares their ids as vertices of types that the edges have, and arranges for their other cells
/// to become columns. Returns how many rows they have.
std::uint64_t read_vertex_files(std::span<const VertexFile> files, const Reading& reading);

}  // namespace edgeloam::storage
