#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "storage/graph/graph.h"

namespace edgeloam::storage {

struct StoredEdge {
  Vertex source;
  Vertex target;
  EdgeData data;
};

/// Finds edges by their ids, which no file is sorted by. The first search of a type reads all of
/// its lists. If there is room, it then remembers each id's source, and later searches read one
/// list for each. An id never changes its source, so that holds through compactions.
class EdgeFinder {
 public:
  explicit EdgeFinder(MemoryPool& memory) : memory_(memory), charge_(memory) {}

  /// Those that the graph has. Of an undirected edge, it gives at least one direction.
  std::vector<StoredEdge> find(const Graph& graph, int type, std::vector<std::uint64_t> ids);
  /// It must hear of each commit after the last search.
  void add(const Commit& commit, const Graph& graph);
  void clear();

 private:
  bool make_room(std::vector<Vertex>& sources, std::uint64_t id_count);

  MemoryPool& memory_;
  std::map<int, std::vector<Vertex>> sources_;  // by type and id
  std::uint64_t bytes_ = 0;
  Charge charge_;
};

}  // namespace edgeloam::storage
