#include "storage/graph/vertex_set.h"

#include <map>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"

namespace edgeloam::storage {
namespace {

// By type: whether each vertex that the commit removes or brings back is removed in the end.
using RemovedInTheEnd = std::map<int, std::map<Vertex, bool>>;

RemovedInTheEnd removals_of(const Commit& commit, std::span<const VertexSet> sets,
                            const Schema& schema) {
  RemovedInTheEnd removals;
  const auto bring_back = [&](int type, Vertex vertex) {
    if (sets[type].is_removed(vertex) || removals[type].contains(vertex))
      removals[type][vertex] = false;
  };
  for (const Edit& edit : commit.edits) {
    if (edit.kind == EditKind::kRemoveVertex) removals[edit.type][edit.source] = true;
    if (!commit.is_of_format1()) continue;  // in which an id that came back got its old index
    if (edit.kind == EditKind::kAddVertex) bring_back(edit.type, edit.source);
    if (edit.kind != EditKind::kAddEdge) continue;
    bring_back(schema.edge_types[edit.type].source_type, edit.source);
    bring_back(schema.edge_types[edit.type].target_type, edit.target);
  }
  return removals;
}

}  // namespace

void advance(std::span<VertexSet> sets, const Commit& commit, const Schema& schema) {
  for (std::size_t type = 0; type < commit.new_ids.size(); ++type) {
    VertexSet& set = sets[type];
    set.ids->append(set.index_count, commit.new_ids[type]);
    set.index_count += static_cast<Vertex>(commit.new_ids[type].size());
    for (const Id& id : commit.new_ids[type])
      set.text_ids |= std::holds_alternative<std::string>(id);
  }
  for (const auto& [type, vertices] : removals_of(commit, sets, schema)) {
    IndexSet& removed = sets[type].removed;
    std::vector<Vertex> gone;
    std::vector<Vertex> back;
    for (const auto& [vertex, is_removed] : vertices) {
      if (is_removed != removed.contains(vertex)) (is_removed ? gone : back).push_back(vertex);
    }
    removed = removed.with(std::move(gone));
    if (back.empty()) continue;
    std::vector<Vertex> left;
    std::ranges::set_difference(removed.all(), back, std::back_inserter(left));
    removed = IndexSet().with(std::move(left));
  }
}

std::optional<Vertex> VertexSet::find(const Id& id) const {
  const Vertex vertex = ids->find_all({&id, 1}, {index_count, removed}).front();
  return vertex != kNoVertex ? std::optional(vertex) : std::nullopt;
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

void VertexSet::check_new_id(const Id& id, const std::string& type) const {
  if (text_ids || index_count == 0 || std::holds_alternative<std::int64_t>(canonical(id))) return;
  fail(ErrorCode::kInvalidArgument,
       "the id {} is text, and the ids of {} are integers: mend it, or convert the vertex type to "
       "text ids",
       quote(to_string(id)), type.empty() ? "the graph" : quote(type));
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
