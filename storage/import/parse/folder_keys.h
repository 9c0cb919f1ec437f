// Spark and Hive partition a table into folders such as "day=3", and leave that column out of its
// files.
#pragma once

#include <map>
#include <optional>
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

/// Chooses the folders whose names give columns. A lone file may as well lie in one such as
/// "scale=30", which is no partition.
class FolderKeys {
 public:
  explicit FolderKeys(const ParsedInput& input);

  /// Each file comes here before any is asked for.
  void add(const Path& file);
  /// All for a file that a folder stands for. For another, those that differ among the files or
  /// are columns of the store.
  std::vector<FolderKey> of(const Path& file, bool is_part) const;

 private:
  std::map<std::string, std::optional<std::string>> only_values_;  // none for a name that counts
};

/// To follow the message that the file lacks this column. Empty unless a folder's name has it.
std::string folder_key_hint(const Path& file, const std::string& column);

}  // namespace edgeloam::storage
