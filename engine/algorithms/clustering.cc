// Each triangle is found once, from its corner of the lowest degree, which keeps the lists that are
// compared short. Those lists are held for as many middle corners at a time as fit.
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

  void credit(Rank rank, std::uint64_t count) {
    rank < hub_links.size() ? hub_links[rank] += count : links.add(rank, count);
  }

  RawVector<std::uint8_t> ways;          // by rank: in how many directions an edge joins the two
  std::vector<std::uint64_t> hub_links;  // its own, since all threads would contend for those
  VertexArray<std::uint64_t>& links;     // by rank
  std::vector<Rank> higher{};
};

// The higher neighbors of the ranks from `first` up to `end`.
struct HeldLists {
  void close_triangles(Corner& corner, Rank own, std::span<const std::uint64_t> starts) const {
    const std::uint8_t* marked = corner.ways.data();
    std::uint64_t around_own = 0;
    for (const Rank middle : corner.higher) {
      if (middle < first || middle >= end) continue;
      const std::uint64_t to_middle = marked[middle];
      std::uint64_t around_middle = 0;
      const std::uint64_t stop = starts[middle + 1] - starts[first];
      for (std::uint64_t at = starts[middle] - starts[first]; at < stop; ++at) {
        const Rank top = neighbors[at];
        if (marked[top] == 0) continue;
        around_own += ways[at];
        around_middle += marked[top];
        corner.credit(top, to_middle);
      }
      if (around_middle != 0) corner.credit(middle, around_middle);
    }
    if (around_own != 0) corner.credit(own, around_own);
  }

  Rank first = 0;
  Rank end = 0;
  RawVector<Rank> neighbors{};
  RawVector<std::uint8_t> ways{};
};

RawVector<double> coefficients(Traversal& graph) {
  constexpr std::uint64_t kHeldBytes = sizeof(Rank) + 1;
  constexpr std::uint64_t kShort = 16;  // such lists need no order
  const bool is_undirected = graph.is_undirected();
  const Follow follow = is_undirected ? Follow::kOut : Follow::kBoth;
  RawVector<Rank> ranks = graph.array<Rank>().release();
  RawVector<std::uint64_t> starts = graph.array<std::uint64_t>().release();
  Traversal::Frontier by_rank = graph.select(Traversal::all(), [&](Vertex vertex) {
    return (starts[vertex] = graph.degree(vertex, follow)) > kShort;
  });
  std::ranges::sort(by_rank, std::greater(), [&](Vertex one) { return starts[one]; });
  const std::vector<std::uint64_t> no_links(std::min<std::size_t>(by_rank.size(), 1 << 17));
  const auto rest =
      graph.select(Traversal::all(), [&](Vertex one) { return starts[one] - 1 < kShort; });
  by_rank.insert(by_rank.end(), rest.begin(), rest.end());
  for (Rank rank = 0; rank < by_rank.size(); ++rank) ranks[by_rank[rank]] = rank;
  VertexArray<std::uint64_t> links = graph.array<std::uint64_t>();
  graph.reserve(graph.threads() * no_links.size() * sizeof no_links[0]);
  std::vector<Corner> corners;
  while (corners.size() < graph.threads())
    corners.push_back({graph.array<std::uint8_t>().release(), no_links, links});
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
  HeldLists held{.neighbors = RawVector<Rank>(room), .ways = RawVector<std::uint8_t>(room)};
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
  for (const Corner& corner : corners) {
    for (Rank hub = 0; hub < no_links.size(); ++hub) links.values()[hub] += corner.hub_links[hub];
  }
  graph.for_each(by_rank, [&](Vertex one) {
    if (result[one] != 0) result[one] = static_cast<double>(links.get(ranks[one])) / result[one];
  });
  return result;
}

}  // namespace
}  // namespace triangles

RawVector<double> clustering(const Snapshot& graph, const ClusteringOptions& options) {
  Traversal traversal(graph, {.edge_types = options.edge_types,
                              .bytes_per_vertex = 37,
                              .bytes_per_vertex_and_thread = 13,
                              .on_progress = options.on_progress});
  return traversal.size() == 0 ? RawVector<double>() : triangles::coefficients(traversal);
}

}  // namespace edgeloam
