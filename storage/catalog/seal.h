// A seal lists the files of a catalog, with their sizes and checksums. RocksDB alone would take a
// shortened file for an older state.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "storage/catalog/rocksdb_image.h"
#include "storage/format/records_types.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

/// `segments` are those that the catalog names.
std::string encode_seal(const FileImages& files, std::vector<std::string> segments);

// Each of these throws kCorruption, naming the file.
records::Seal read_seal(const Location& folder);
std::string read_sealed_file(const Location& folder, const records::SealedFile& expected);

/// What read(folder) gives for the first of these copies in which it finds no damage. If it finds
/// some in all, the error is that of the first.
template <class Read>
auto read_any_copy(std::span<const Location> folders, Read read) {
  try {
    return read(folders.front());
  } catch (const Error& first) {
    if (!is_damage(first)) throw;
    for (const Location& folder : folders.subspan(1)) {
      try {
        return read(folder);
      } catch (const Error& error) {
        if (!is_damage(error)) throw;
      }
    }
    throw;
  }
}

}  // namespace edgeloam::storage
