#include "storage/delta/edge_editor.h"

#include <algorithm>

namespace edgeloam::storage {
namespace {

StoredEdge reversed(const StoredEdge& edge) { return {edge.target, edge.source, edge.data}; }

bool is_same_copy(const EdgeData& one, const EdgeData& other) {
  return one.time == other.time && one.id == other.id;
}

}  // namespace

EdgeEditor::EdgeEditor(Commit& commit, const Graph& sealed, EdgeReads& reads, MemoryPool& memory)
    : commit_(commit),
      sealed_(sealed),
      reads_(reads),
      memory_(memory),
      has_rows_(sealed.edge_sets().size()) {
  for (const Column& column : sealed.schema().columns) {
    if (column.of_edges) has_rows_[column.type] = true;
  }
}

void EdgeEditor::log(EditKind kind, int type, const StoredEdge& edge) {
  const Edit& edit = commit_.edits.emplace_back(
      Edit{kind, static_cast<std::uint16_t>(type), edge.source, edge.target});
  if (edit.has_data() && sealed_.edges(type).columns.any()) commit_.edge_data.push_back(edge.data);
  if (commit_.edits.size() % 4096 == 0)
    memory_.require("this commit", commit_.edits.size() * kBytesPerEdit);
}

void EdgeEditor::add(int type, const StoredEdge& edge) {
  log(EditKind::kAddEdge, type, edge);
  if (sealed_.schema().edge_types[type].undirected && edge.source != edge.target)
    log(EditKind::kAddEdge, type, reversed(edge));
}

void EdgeEditor::remove_all(int type, Vertex source, Vertex target) {
  if (has_rows_[type]) {
    for (const EdgeData& data : between(type, source, target))
      removed_with_rows_.emplace_back(type, StoredEdge{source, target, data});
  }
  log(EditKind::kRemoveEdge, type, {source, target, {}});
  if (sealed_.schema().edge_types[type].undirected && source != target)
    log(EditKind::kRemoveEdge, type, {target, source, {}});
}

// A directed type may have undirected edges too, whose directions share an id.
void EdgeEditor::for_each_direction(int type, const StoredEdge& edge,
                                    const std::function<void(const StoredEdge&)>& visit) {
  const EdgeType& own = sealed_.schema().edge_types[type];
  const bool has_reverse = edge.source != edge.target &&
                           (own.undirected || (own.has_ids && own.source_type == own.target_type &&
                                               has(type, reversed(edge))));
  visit(edge);
  if (has_reverse) visit(reversed(edge));
}

void EdgeEditor::remove(int type, const StoredEdge& edge) {
  for_each_direction(type, edge,
                     [&](const StoredEdge& one) { log(EditKind::kRemoveCopy, type, one); });
  if (has_rows_[type]) removed_with_rows_.emplace_back(type, edge);
}

void EdgeEditor::update(int type, const StoredEdge& edge, const EdgeData& data) {
  if (data.weight == edge.data.weight && data.time == edge.data.time) return;
  for_each_direction(type, edge, [&](const StoredEdge& one) {
    log(EditKind::kRemoveCopy, type, one);
    log(EditKind::kAddEdge, type, {one.source, one.target, data});
  });
}

void EdgeEditor::remove_before(int type, Time time) {
  catch_up();
  const auto remove_one = [&](const StoredEdge& edge) {
    log(EditKind::kRemoveCopy, type, edge);
    if (has_rows_[type]) removed_with_rows_.emplace_back(type, edge);
  };
  reads_.for_each_before(type, time, [&](const StoredEdge& edge) {
    if (still_has(type, edge)) remove_one(edge);
  });
  for (const auto& [ends, data] : added_) {
    const auto [its_type, source, target] = ends;
    if (its_type == type && data.time < time) remove_one({source, target, data});
  }
}

// Only the vertex's owner has its lists, so for shards the log names each edge that goes with it.
void EdgeEditor::remove_vertex(int vertex_type, Vertex vertex) {
  const bool names_edges = !sealed_.shard().is_whole();
  for (int type = 0; type < std::ssize(has_rows_); ++type) {
    const EdgeSet& edges = sealed_.edges(type);
    const bool is_logged = names_edges && edges.reverse_of < 0;
    for (const Direction direction : {Direction::kOut, Direction::kIn}) {
      if (!(has_rows_[type] || is_logged) || edges.own_type(direction) != vertex_type) continue;
      reads_.for_each_of(type, direction, vertex, [&](const StoredEdge& edge) {
        if (is_logged && has_rows_[type]) {
          catch_up();  // the copies that this commit has added go too
          for (auto [one, end] = added_.equal_range({type, edge.source, edge.target}); one != end;
               ++one)
            removed_with_rows_.emplace_back(type,
                                            StoredEdge{edge.source, edge.target, one->second});
        }
        if (is_logged) log(EditKind::kRemoveEdge, type, edge);
        if (!has_rows_[type]) return;
        removed_with_rows_.emplace_back(type, edge);
        if (removed_with_rows_.size() % 4096 == 0)
          memory_.require("this commit", removed_with_rows_.size() * kBytesPerEdit / 2);
      });
    }
  }
  commit_.edits.push_back(
      {EditKind::kRemoveVertex, static_cast<std::uint16_t>(vertex_type), vertex, vertex});
}

void EdgeEditor::catch_up() {
  for (; edits_seen_ < commit_.edits.size(); ++edits_seen_) {
    const Edit& edit = commit_.edits[edits_seen_];
    if (edit.kind == EditKind::kRemoveVertex) removed_vertices_.emplace(edit.type, edit.source);
    if (!edit.is_of_edge()) continue;
    const EdgeColumns columns = sealed_.edges(edit.type).columns;
    const Ends ends(edit.type, edit.source, edit.target);
    const EdgeData data =
        edit.has_data() && columns.any() ? commit_.edge_data[data_seen_++] : EdgeData{};
    if (edit.kind == EditKind::kAddEdge) {
      added_.emplace(ends, data);
      if (columns.id_bytes != 0) by_id_[{edit.type, data.id}] = {edit.source, edit.target, data};
    } else if (edit.kind == EditKind::kRemoveEdge) {
      added_.erase(ends);
      removed_pairs_.insert(ends);
    } else {
      for (auto [one, end] = added_.equal_range(ends); one != end;)
        one = is_same_copy(one->second, data) ? added_.erase(one) : std::next(one);
      removed_copies_.emplace(ends, data.time, data.id);
    }
  }
}

bool EdgeEditor::has_removed_end(int type, Vertex source, Vertex target) const {
  const EdgeSet& edges = sealed_.edges(type);
  return removed_vertices_.contains({edges.source_type, source}) ||
         removed_vertices_.contains({edges.target_type, target});
}

// Of an edge of the latest graph.
bool EdgeEditor::still_has(int type, const StoredEdge& old) const {
  const Ends ends(type, old.source, old.target);
  return !has_removed_end(type, old.source, old.target) && !removed_pairs_.contains(ends) &&
         !removed_copies_.contains({ends, old.data.time, old.data.id});
}

// Requires a type with ids.
bool EdgeEditor::has(int type, const StoredEdge& edge) {
  catch_up();
  if (has_removed_end(type, edge.source, edge.target)) return false;
  for (auto [one, end] = added_.equal_range({type, edge.source, edge.target}); one != end; ++one) {
    if (is_same_copy(one->second, edge.data)) return true;
  }
  return still_has(type, edge) && reads_.has(type, edge);
}

std::vector<EdgeData> EdgeEditor::between(int type, Vertex source, Vertex target) {
  catch_up();
  std::vector<EdgeData> found;
  for (const StoredEdge& edge : reads_.between(type, source, target)) {
    if (still_has(type, edge)) found.push_back(edge.data);
  }
  for (auto [one, end] = added_.equal_range({type, source, target}); one != end; ++one)
    found.push_back(one->second);
  return found;
}

void EdgeEditor::look_up(int type, std::vector<std::uint64_t> ids) {
  if (ids.empty()) return;
  catch_up();
  for (const StoredEdge& edge : reads_.with_ids(type, std::move(ids)))
    by_id_.try_emplace({type, edge.data.id}, edge);
}

std::optional<StoredEdge> EdgeEditor::with_id(int type, std::uint64_t id) {
  catch_up();
  const auto known = by_id_.find({type, id});
  if (known == by_id_.end()) return std::nullopt;
  const StoredEdge edge = known->second;
  if (has(type, edge)) return edge;
  const EdgeSet& edges = sealed_.edges(type);
  const bool has_reverse = edges.source_type == edges.target_type && has(type, reversed(edge));
  return has_reverse ? std::optional(reversed(edge)) : std::nullopt;
}

std::map<int, std::vector<std::uint64_t>> EdgeEditor::erased_ids() {
  if (std::ranges::count(commit_.edits, EditKind::kRemoveVertex, &Edit::kind) != 0 &&
      std::ranges::count(has_rows_, true) != 0) {
    catch_up();
    for (const auto& [ends, data] : added_) {
      const auto [type, source, target] = ends;
      if (has_rows_[type] && has_removed_end(type, source, target))
        removed_with_rows_.emplace_back(type, StoredEdge{source, target, data});
    }
  }
  std::map<int, std::vector<std::uint64_t>> erased;
  for (const auto& [type, edge] : removed_with_rows_) {
    const EdgeType& own = sealed_.schema().edge_types[type];
    if (own.undirected || own.source_type != own.target_type || !has(type, reversed(edge)))
      erased[type].push_back(edge.data.id);
  }
  for (auto& [type, ids] : erased) {
    std::ranges::sort(ids);
    ids.erase(std::ranges::unique(ids).begin(), ids.end());
  }
  return erased;
}

}  // namespace edgeloam::storage
