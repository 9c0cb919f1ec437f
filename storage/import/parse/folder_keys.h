// Spark and Hive partition a table into folders such as "day=3", and leave that column out of its
// files.
#pragma once

#include <string>
#include <vector>

#include "storage/import/table/cells.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

class ParsedInput;

/// A column that has one value in all the rows of a file.
struct FolderKey {
  Cells cells(std::size_t rows) const;

  std::string name;
  std::string value;  ///< Empty for a null.
};

/// Those of the folders between `given`, which the user named, and `file`. An append may name one
/// partition alone, so the folders above count too where the store has their columns.
std::vector<FolderKey> folder_keys(const Path& given, const Path& file, const ParsedInput& input);

}  // namespace edgeloam::storage
