// Puts edges in the canonical order, in memory or on disk.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "storage/format/edge_data.h"
#include "storage/format/page.h"
#include "storage/io/scratch_file.h"

namespace edgeloam::storage {

/// An edge with no columns is its vertex, then its neighbor.
using BareEdge = std::uint64_t;

struct FullEdge {
  Vertex vertex;
  Vertex neighbor;
  EdgeData data;  ///< Its id gives the order of arrival, even where ids are not stored.
};

inline Vertex vertex_of(BareEdge edge) { return static_cast<Vertex>(edge >> 32); }
inline Vertex vertex_of(const FullEdge& edge) { return edge.vertex; }

/// What an edge takes of memory while it is sorted.
template <class Edge>
inline constexpr std::size_t kSortBytes = sizeof(Edge) + (std::is_same_v<Edge, BareEdge> ? 4 : 0);

/// Gets the sorted edges, piece by piece.
template <class Edge>
using TakeEdges = std::function<void(std::span<const Edge>)>;

/// Into the canonical order. `dedup` keeps the first of each set of parallel edges.
template <class Edge>
void sort_edges(std::span<Edge> edges, bool dedup, const TakeEdges<Edge>& take);

/// Edges in a scratch file.
struct EdgesOnDisk {
  ScratchFile& file;
  const Location& folder;  ///< For another such file.
  std::uint64_t first;
  std::uint64_t count;
};

/// The same with about `most` edges in memory. It hands on the result in pieces, and leaves the
/// file's range in no useful order.
template <class Edge>
void sort_edges_on_disk(const EdgesOnDisk& edges, std::size_t most, bool dedup,
                        const TakeEdges<Edge>& take);

}  // namespace edgeloam::storage
