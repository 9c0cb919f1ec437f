#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "storage/import/parse/reading.h"

namespace edgeloam::storage {

/// An array of edges, 2 by E or E by 2.
struct EdgeArray {
  EdgeFile file;
  std::string name{};  ///< In an .npz, or else empty.
  /// How many vertices the source's type and the target's have, where another file says so.
  std::optional<std::pair<std::int64_t, std::int64_t>> vertices{};
  bool needs_ids = false;
  std::uint64_t progress_bytes = 0;  ///< What reading all of it counts for.
};

/// Adds its edges, and returns how many it has.
std::uint64_t read_edge_array(const EdgeArray& array, const Reading& reading);

/// A .npy, or the array in an .npz that is called edge_index, or else is its only one of edges.
void read_array_file(const EdgeFile& file, const Reading& reading);

}  // namespace edgeloam::storage
