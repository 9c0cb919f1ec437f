#include "storage/graph/vertex_set.h"

#include "storage/base/fail.h"

namespace edgeloam::storage {

std::optional<Vertex> VertexSet::find(const Id& id) const {
  const Vertex vertex = ids->find_all({&id, 1}).front();
  if (vertex >= index_count || is_removed(vertex)) return std::nullopt;
  return vertex;
}

Vertex VertexSet::index_of(const Id& id) const {
  const auto vertex = find(id);
  if (!vertex) fail_unknown_id(id);
  return *vertex;
}

Id VertexSet::id_of(Vertex vertex) const {
  Id id = ids->at(vertex);
  if (text_ids && std::holds_alternative<std::int64_t>(id)) return to_string(id);
  return id;
}

Vertex VertexSet::checked(Index index) const {
  if (index < 0 || index >= index_count) {
    fail(ErrorCode::kNotFound, "index {} is not a vertex: the graph has {} indices", index,
         index_count);
  }
  if (is_removed(static_cast<Vertex>(index)))
    fail(ErrorCode::kNotFound, "the vertex with index {} was removed", index);
  return static_cast<Vertex>(index);
}

void fail_unknown_id(const Id& id) {
  fail(ErrorCode::kNotFound, "the graph has no vertex with the id {}", quote(to_string(id)));
}

}  // namespace edgeloam::storage
