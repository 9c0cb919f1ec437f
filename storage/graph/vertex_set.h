#pragma once

#include <edgeloam/types.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "storage/graph/id_map.h"

namespace edgeloam::storage {

/// The vertices of one type, as a snapshot has them.
struct VertexSet {
  Vertex vertex_count() const { return index_count - static_cast<Vertex>(removed->size()); }
  bool is_removed(Vertex vertex) const { return std::ranges::binary_search(*removed, vertex); }

  std::optional<Vertex> find(const Id& id) const;
  /// Throws kNotFound, naming the id, unless it is a vertex.
  Vertex index_of(const Id& id) const;
  /// As text once the type has any text id.
  Id id_of(Vertex vertex) const;
  /// Throws kNotFound unless the index is a vertex.
  Vertex checked(Index index) const;

  /// Shared with the generation's other graphs, so it may know later ids.
  std::shared_ptr<IdMap> ids;
  std::shared_ptr<const std::vector<Vertex>> removed;
  Vertex index_count = 0;  ///< A removed vertex keeps its index.
  bool text_ids = false;
};

[[noreturn]] void fail_unknown_id(const Id& id);

}  // namespace edgeloam::storage
