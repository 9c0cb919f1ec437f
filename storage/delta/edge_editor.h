// Turns what a request does to edges into a commit's edits.
//
// Most edits are logged as they come, with no look at the graph. Those that depend on which edges
// there are (an upsert, a removal by id or by time, and any removal that leaves rows to erase) read
// the latest graph together with the commit's own edits so far. The log thus names each edge and
// each row, and a fold, a follower or a change feed never has to work them out again.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "storage/delta/edge_reads.h"

namespace edgeloam::storage {

class EdgeEditor {
 public:
  /// `sealed` is any graph of the latest generation.
  EdgeEditor(Commit& commit, const Graph& sealed, EdgeReads& reads, MemoryPool& memory);

  // In an undirected type, each of these acts on both directions.
  void add(int type, const StoredEdge& edge);
  void remove_all(int type, Vertex source, Vertex target);
  void remove(int type, const StoredEdge& edge);
  /// It keeps its id, and so its rows.
  void update(int type, const StoredEdge& edge, const EdgeData& data);

  void remove_before(int type, Time time);
  void remove_vertex(int vertex_type, Vertex vertex);

  std::vector<EdgeData> between(int type, Vertex source, Vertex target);
  /// Prepares with_id() for those that the graph may have.
  void look_up(int type, std::vector<std::uint64_t> ids);
  /// Whether that edge was there before the commit, or has been added.
  bool knows(int type, std::uint64_t id) const { return by_id_.contains({type, id}); }
  std::optional<StoredEdge> with_id(int type, std::uint64_t id);

  /// At the end, by type: the ids of the removed edges that have rows, in rising order.
  std::map<int, std::vector<std::uint64_t>> erased_ids();

 private:
  using Ends = std::tuple<int, Vertex, Vertex>;
  using Copy = std::tuple<Ends, Time, std::uint64_t>;

  void log(EditKind kind, int type, const StoredEdge& edge);
  void for_each_direction(int type, const StoredEdge& edge,
                          const std::function<void(const StoredEdge&)>& visit);
  void catch_up();
  bool has_removed_end(int type, Vertex source, Vertex target) const;
  bool still_has(int type, const StoredEdge& old) const;
  bool has(int type, const StoredEdge& edge);

  Commit& commit_;
  const Graph& sealed_;
  EdgeReads& reads_;
  MemoryPool& memory_;
  std::vector<bool> has_rows_;  // by edge type

  // What the commit's edits do, as far as catch_up() has come.
  std::size_t edits_seen_ = 0;
  std::size_t data_seen_ = 0;
  std::multimap<Ends, EdgeData> added_;
  std::set<Ends> removed_pairs_;
  std::set<Copy> removed_copies_;
  std::set<std::pair<int, Vertex>> removed_vertices_;

  std::map<std::pair<int, std::uint64_t>, StoredEdge> by_id_;  // the latest that each was
  std::vector<std::pair<int, StoredEdge>> removed_with_rows_;
};

}  // namespace edgeloam::storage
