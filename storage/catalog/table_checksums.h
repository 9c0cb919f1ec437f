// Format 1 left the checksum of RocksDB's tables to its default, XXH3, which came with 6.27.
#pragma once

#include <string>

namespace edgeloam::storage {

bool has_xxh3_checksums(std::string_view table);
/// The same table as one with no checksums, for a reader that does not check its data blocks.
/// Requires a sound table.
std::string without_checksums(std::string table);

}  // namespace edgeloam::storage
