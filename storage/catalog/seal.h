// A seal lists the files of a RocksDB that nobody is writing, with their sizes and checksums.
// RocksDB alone would take a shortened log or manifest for an older state.
#pragma once

#include <string>
#include <vector>

#include "storage/format/records_types.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

inline constexpr const char* kSealFile = "SEAL";

/// Makes the folder's files durable, and then its seal. `segments` are those that it names.
void write_seal(const Path& folder, std::vector<std::string> segments);
records::Seal read_seal(const Path& folder);
/// Throws kCorruption, naming the first file that differs.
void check_seal(const Path& folder);

}  // namespace edgeloam::storage
