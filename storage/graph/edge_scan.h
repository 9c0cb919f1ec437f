#pragma once

#include "storage/graph/graph.h"

namespace edgeloam::storage {

/// Calls visit(vertex, list) for each vertex's out-list of one edge type, in order. Unless the pool
/// has room for all lists, it keeps one partition resident, of each direction.
template <class Visit>
void for_each_out_list(const Graph& graph, int type, MemoryPool& memory, Visit visit) {
  const EdgeSet& edges = graph.edges(type);
  const LiveAdjacency lists = edges.adjacency(Direction::kOut);
  const bool fits =
      memory.admit(edges.in->pages(EdgeArrays::kAll, edges.out->pages(EdgeArrays::kAll)));
  for (Vertex vertex = 0; vertex < graph.vertices(edges.source_type).index_count; ++vertex) {
    if (vertex % 256 == 0) check_cancelled();
    visit(vertex, lists.list(vertex));
    if (fits || vertex >= edges.out->vertex_count() ||
        vertex + 1 != edges.out->partition_of(vertex).end_vertex())
      continue;
    edges.out->release_pages(vertex, vertex);
    edges.in->release(EdgeArrays::kAll);
  }
}

}  // namespace edgeloam::storage
