#pragma once

#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <memory>
#include <optional>
#include <vector>

#include "storage/format/commit.h"
#include "storage/graph/id_map.h"

namespace edgeloam::storage {

/// The vertices of one type, as a snapshot has them.
struct VertexSet {
  Vertex vertex_count() const { return index_count - static_cast<Vertex>(removed.size()); }
  bool is_removed(Vertex vertex) const { return removed.contains(vertex); }

  /// kNoVertex for an id that is no vertex.
  std::vector<Vertex> find_all(std::span<const Id> wanted, Lookup purpose,
                               MemoryPool& memory) const {
    return ids->find_all(wanted, {index_count, removed}, purpose, memory);
  }
  std::optional<Vertex> find(const Id& id) const;
  /// Throws kNotFound, naming the id, unless it is a vertex.
  Vertex index_of(const Id& id) const;
  /// As text in a type with text ids.
  Id id_of(Vertex vertex) const;
  /// Throws kNotFound unless the index is a vertex.
  Vertex checked(Index index) const;
  /// Throws kInvalidArgument for text, if the ids are integers. `type` is the set's name.
  void check_new_id(const Id& id, const std::string& type) const;

  /// Shared with the generation's other graphs, so it may know later ids.
  std::shared_ptr<IdMap> ids;
  IndexSet removed;
  Vertex index_count = 0;  ///< Nothing takes the index of a removed vertex.
  bool text_ids = false;
};

/// Makes the sets, one for each type, those after the commit. It costs as much as the commit's own
/// edits.
void advance(std::span<VertexSet> sets, const Commit& commit, const Schema& schema);

[[noreturn]] void fail_unknown_id(const Id& id);

}  // namespace edgeloam::storage
