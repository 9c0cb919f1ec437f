// The headers of Neo4j's and Neptune's CSV, whose names also give roles and types.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/graph/cell_text.h"

namespace edgeloam::storage {

struct Annotations {
  /// Neo4j gives each id a space, which is a vertex type here.
  struct IdColumn {
    std::size_t column;
    std::string space;
  };

  bool has_end() const { return source || target; }

  std::optional<IdColumn> source;
  std::optional<IdColumn> target;
  std::optional<IdColumn> id;
  std::optional<std::size_t> relation;
  std::vector<std::size_t> ignored;
  std::map<std::string, TextKind> kinds;
};

/// Empty for any other header. Else it leaves only the plain names in the row.
std::optional<Annotations> take_annotations(std::vector<std::string>& header);

}  // namespace edgeloam::storage
