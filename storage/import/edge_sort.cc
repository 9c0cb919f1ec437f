#include "storage/import/edge_sort.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <queue>
#include <tuple>
#include <vector>

#include "storage/base/arithmetic.h"
#include "storage/base/mapping.h"

namespace edgeloam::storage {
namespace {

// Parallel edges are side by side in this order, and for bare edges it is the canonical one.
struct ByEnds {
  BareEdge operator()(BareEdge edge) const { return edge; }
  auto operator()(const FullEdge& edge) const {
    return std::tuple(edge.vertex, edge.neighbor, edge.data.id);
  }
};

struct Canonical {
  BareEdge operator()(BareEdge edge) const { return edge; }
  auto operator()(const FullEdge& edge) const {
    return std::tuple(edge.vertex, edge.data.time, edge.neighbor, edge.data.id);
  }
};

bool same_ends(BareEdge one, BareEdge other) { return one == other; }
bool same_ends(const FullEdge& one, const FullEdge& other) {
  return one.vertex == other.vertex && one.neighbor == other.neighbor;
}

template <class Order>
void sort_by(std::span<BareEdge> edges, Order /*order*/) {
  if (!edges.empty()) hwy::Sorter()(edges.data(), edges.size(), hwy::SortAscending());
}
template <class Order>
void sort_by(std::span<FullEdge> edges, Order order) {
  std::ranges::sort(edges, {}, order);
}

// Sorts runs in place, and calls visit(edge) in order as it merges them.
template <class Edge, class Order, class Visit>
void merge_sort(const EdgesOnDisk& edges, std::size_t most, Order order, Visit visit) {
  const std::uint64_t run_count = divide_up<std::uint64_t>(edges.count, most);
  std::deque<ScratchReader<Edge>> runs;
  {
    const LargeArray<Edge> buffer(most);
    for (std::uint64_t done = 0; done < edges.count; done += most) {
      const std::span run = buffer.span().first(std::min<std::uint64_t>(most, edges.count - done));
      const std::uint64_t offset = (edges.first + done) * sizeof(Edge);
      edges.file.read(offset, run);
      sort_by(run, order);
      edges.file.write(offset, run);
      runs.emplace_back(edges.file, offset, run.size(),
                        std::min<std::uint64_t>(most / run_count, 1 << 15));
    }
  }
  using Head = std::pair<Edge, ScratchReader<Edge>*>;
  const auto later = [&](const Head& a, const Head& b) { return order(b.first) < order(a.first); };
  std::priority_queue<Head, std::vector<Head>, decltype(later)> heads(later);
  for (auto& run : runs) heads.emplace(run.next(), &run);
  while (!heads.empty()) {
    const auto [edge, run] = heads.top();
    heads.pop();
    visit(edge);
    if (!run->ended()) heads.emplace(run->next(), run);
  }
}

}  // namespace

template <class Edge>
std::span<Edge> sort_edges(std::span<Edge> edges, bool dedup) {
  if (dedup) {
    sort_by(edges, ByEnds());
    const auto repeats =
        std::ranges::unique(edges, [](const Edge& a, const Edge& b) { return same_ends(a, b); });
    edges = edges.first(edges.size() - repeats.size());
  }
  if (!dedup || std::is_same_v<Edge, FullEdge>) sort_by(edges, Canonical());
  return edges;
}

template <class Edge>
void sort_edges_on_disk(const EdgesOnDisk& edges, std::size_t most, bool dedup,
                        const std::function<void(std::span<const Edge>)>& take) {
  constexpr std::size_t kPiece = 1 << 13;
  if (edges.count <= most) {
    const LargeArray<Edge> buffer(edges.count);
    edges.file.read(edges.first * sizeof(Edge), buffer.span());
    return take(sort_edges(buffer.span(), dedup));
  }
  if (dedup) {
    ScratchFile file(edges.folder);
    ScratchWriter<Edge> kept(file, 0, kPiece);
    std::optional<Edge> last;
    merge_sort<Edge>(edges, most, ByEnds(), [&](const Edge& edge) {
      if (!last || !same_ends(*last, edge)) kept.add(*(last = edge));
    });
    kept.flush();
    return sort_edges_on_disk({file, edges.folder, 0, kept.offset() / sizeof(Edge)}, most, false,
                              take);
  }
  std::vector<Edge> piece;
  merge_sort<Edge>(edges, most, Canonical(), [&](const Edge& edge) {
    piece.push_back(edge);
    if (piece.size() < kPiece) return;
    take(piece);
    piece.clear();
  });
  take(piece);
}

template std::span<BareEdge> sort_edges(std::span<BareEdge>, bool);
template std::span<FullEdge> sort_edges(std::span<FullEdge>, bool);
template void sort_edges_on_disk(const EdgesOnDisk&, std::size_t, bool,
                                 const std::function<void(std::span<const BareEdge>)>&);
template void sort_edges_on_disk(const EdgesOnDisk&, std::size_t, bool,
                                 const std::function<void(std::span<const FullEdge>)>&);

}  // namespace edgeloam::storage
