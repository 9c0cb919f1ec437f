#pragma once

#include <set>
#include <string>
#include <vector>

#include "storage/import/parse/reading.h"

namespace edgeloam::storage {

/// Finds the features, labels and splits of an OGB folder, and arranges for them to become columns
/// with the names that PyG gives them.
class OgbColumns {
 public:
  OgbColumns(Path raw, const Reading& reading) : raw_(std::move(raw)), reading_(reading) {}

  void add_of_vertices(const std::string& type, std::int64_t count, bool typed);
  /// `key` is the relation's name in a typed folder, and else empty. Returns whether it has any.
  bool add_of_edges(const EdgeFile& relation, const std::string& key);

  /// Whether a file, or an array in it, becomes a column.
  bool uses(const Path& file, const std::string& array = {}) const {
    return used_.contains({file, array});
  }

 private:
  struct Source {
    std::string name;  // OGB's, such as "node_feat"
    Path file;
    std::string array{};
  };

  std::vector<Source> sources(std::string_view prefix, const Path& csv_folder,
                              const std::string& key) const;
  void add(const Source& source, const ColumnOptions& options);
  void add_splits(const std::string& type, bool typed);

  Path raw_;
  const Reading& reading_;
  std::set<std::pair<Path, std::string>> used_;
};

/// It lies beside raw/.
Path ogb_split_folder(const Path& raw);

}  // namespace edgeloam::storage
