// Each triangle is found once, from the corner with the lowest degree, which keeps the lists that
// are compared short. Those lists are held for as many middle corners at a time as fit.
#include <edgeloam/algorithms.h>

#include <algorithm>
#include <utility>

namespace edgeloam {
namespace triangles {
namespace {

using Vertex = Traversal::Vertex;
using Rank = std::uint32_t;  // a place by falling degree, so the busy vertices share cache lines

// One thread's view of a vertex's distinct neighbors of higher degree.
struct alignas(64) Corner {
  // Returns the number of all its distinct neighbors.
  std::uint32_t open(const Traversal::List& list, std::span<const Rank> ranks, bool is_undirected) {
    for (const Rank rank : higher) ways[rank] = 0;
    higher.clear();
    const Rank own = ranks[list.vertex];
    for (std::size_t i = 0; i < list.neighbors.size(); ++i) {
      const Rank rank = ranks[list.neighbors[i]];
      if (rank == own) continue;
      if (ways[rank] == 0) higher.push_back(rank);
      ways[rank] |= is_undirected ? 3 : i < list.out_degree ? 1 : 2;
    }
    const std::size_t distinct = higher.size();
    std::erase_if(higher, [&](Rank rank) {
      ways[rank] = rank > own ? 0 : ways[rank] == 3 ? 2 : 1;
      return rank > own;
    });
    return static_cast<std::uint32_t>(distinct);
  }

  RawVector<std::uint8_t> ways;     // by rank: in how many directions an edge joins the two
  RawVector<std::uint64_t> shares;  // by rank: the links that this thread has found
  std::vector<Rank> higher{};
};

// The higher neighbors of the ranks from `first` up to `end`.
struct HeldLists {
  void close_triangles(Corner& corner, Rank own, std::span<const std::uint64_t> starts) const {
    const std::uint8_t* marked = corner.ways.data();
    std::uint64_t* shares = corner.shares.data();
    for (const Rank middle : corner.higher) {
      if (middle < first || middle >= end) continue;
      const std::uint64_t to_middle = marked[middle];
      std::uint64_t around_own = 0;
      std::uint64_t around_middle = 0;
      const std::uint64_t stop = starts[middle + 1] - starts[first];
      for (std::uint64_t at = starts[middle] - starts[first]; at < stop; ++at) {
        const Rank top = neighbors[at];
        if (marked[top] == 0) continue;
        around_own += ways[at];
        around_middle += marked[top];
        shares[top] += to_middle;
      }
      shares[own] += around_own;
      shares[middle] += around_middle;
    }
  }

  Rank first = 0;
  Rank end = 0;
  std::vector<Rank> neighbors;
  std::vector<std::uint8_t> ways;
};

RawVector<double> coefficients(Traversal& graph) {
  constexpr std::uint64_t kHeldBytes = sizeof(Rank) + 1;
  const bool is_undirected = graph.is_undirected();
  const Follow follow = is_undirected ? Follow::kOut : Follow::kBoth;
  RawVector<Rank> ranks = graph.array<Rank>().release();
  RawVector<std::uint64_t> starts = graph.array<std::uint64_t>().release();
  Traversal::Frontier by_rank = graph.select(Traversal::all(), [&](Vertex vertex) {
    starts[vertex] = graph.degree(vertex, follow);
    return starts[vertex] != 0;
  });
  std::ranges::sort(by_rank, std::greater(), [&](Vertex one) { return starts[one]; });
  for (Rank rank = 0; rank < by_rank.size(); ++rank) ranks[by_rank[rank]] = rank;
  std::vector<Corner> corners;
  while (corners.size() < graph.threads()) {
    corners.push_back({.ways = graph.array<std::uint8_t>().release(),
                       .shares = graph.array<std::uint64_t>().release()});
  }
  const auto scan_corners = [&](Traversal::Vertices vertices, auto visit) {
    graph.scan(vertices, follow, [&](const Traversal::List& list) {
      if (list.neighbors.empty()) return;
      Corner& corner = corners[list.thread];
      visit(corner, ranks[list.vertex], corner.open(list, ranks, is_undirected));
    });
  };

  RawVector<double> result = graph.array<double>().release();  // at first the number of pairs
  starts[0] = 0;  // and now by rank, where its list of higher neighbors starts
  starts.resize(by_rank.size() + 1);
  graph.begin_stage("neighbors", graph.size());
  scan_corners(Traversal::all(), [&](const Corner& corner, Rank own, double distinct) {
    starts[own + 1] = corner.higher.size();
    result[by_rank[own]] = distinct * (distinct - 1);
  });
  for (Rank rank = 0; rank < by_rank.size(); ++rank) starts[rank + 1] += starts[rank];
  const std::uint64_t room =
      graph.reserve_between(kHeldBytes * by_rank.size(), kHeldBytes * starts.back()) / kHeldBytes;
  HeldLists held;
  held.neighbors.resize(room);
  held.ways.resize(room);
  for (int pass = 1; held.end < by_rank.size(); ++pass) {
    held.first = held.end;
    held.end = std::ranges::upper_bound(starts, starts[held.first] + room) - starts.begin() - 1;
    graph.begin_stage("triangles, pass " + std::to_string(pass),
                      std::uint64_t{graph.size()} + held.end - held.first);
    scan_corners(Traversal::Frontier(by_rank.begin() + held.first, by_rank.begin() + held.end),
                 [&](Corner& corner, Rank own, double /*distinct*/) {
                   std::ranges::sort(corner.higher);
                   std::uint64_t at = starts[own] - starts[held.first];
                   for (const Rank rank : corner.higher) {
                     held.neighbors[at] = rank;
                     held.ways[at++] = corner.ways[rank];
                   }
                 });
    scan_corners(Traversal::all(), [&](Corner& corner, Rank own, double /*distinct*/) {
      held.close_triangles(corner, own, starts);
    });
  }
  graph.for_each(by_rank, [&](Vertex vertex) {
    std::uint64_t links = 0;
    for (const Corner& corner : corners) links += corner.shares[ranks[vertex]];
    result[vertex] = links == 0 ? 0 : static_cast<double>(links) / result[vertex];
  });
  return result;
}

}  // namespace
}  // namespace triangles

RawVector<double> clustering(const Snapshot& graph, const ClusteringOptions& options) {
  Traversal traversal(graph, {.edge_types = options.edge_types,
                              .bytes_per_vertex = 25,
                              .bytes_per_vertex_and_thread = 13,
                              .on_progress = options.on_progress});
  return traversal.size() == 0 ? RawVector<double>() : triangles::coefficients(traversal);
}

}  // namespace edgeloam
