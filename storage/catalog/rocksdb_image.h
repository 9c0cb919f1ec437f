// The only code that sees RocksDB. A catalog is written once and then only read, so RocksDB works
// on its files in memory, and the store's own code checks them and puts them on the drive.
#pragma once

#include <map>
#include <string>

#include "storage/io/location.h"

namespace edgeloam::storage {

using KeyValues = std::map<std::string, std::string>;
/// The contents of files, by their names.
using FileImages = std::map<std::string, std::string>;

/// The files of a RocksDB that holds these, which every RocksDB from 6.6 on reads.
FileImages build_rocksdb(const KeyValues& entries);
/// `origin` is what the error names where the files are damaged.
KeyValues read_rocksdb(const FileImages& files, const Location& origin, bool is_sealed);

}  // namespace edgeloam::storage
