#include "storage/import/edge_sort.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <numeric>
#include <optional>
#include <queue>
#include <tuple>
#include <vector>

#include "storage/base/arithmetic.h"
#include "storage/base/mapping.h"

namespace edgeloam::storage {
namespace {

constexpr std::size_t kPiece = 1 << 13;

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

// Deals the edges into groups of so few vertices that an edge fits 32 bits, in which they sort more
// than twice as fast. False, with nothing done, where the groups would be too small to gain.
bool sort_packed(std::span<const BareEdge> edges, bool dedup, const TakeEdges<BareEdge>& take) {
  constexpr std::size_t kLeastInGroup = 64;
  if (edges.size() < kLeastInGroup || edges.size() > UINT32_MAX) return false;
  Vertex lowest = UINT32_MAX;
  Vertex highest = 0;
  Vertex neighbor_mask = 1;
  for (const BareEdge edge : edges) {
    lowest = std::min(lowest, vertex_of(edge));
    highest = std::max(highest, vertex_of(edge));
    neighbor_mask |= static_cast<Vertex>(edge);
  }
  const int neighbor_bits = std::bit_width(neighbor_mask);
  // A group of at most 256 vertices mostly stays in the first-level cache.
  const int shift = std::min(32 - neighbor_bits, 8);
  const std::size_t first_group = lowest >> shift;
  const std::size_t groups = (highest >> shift) - first_group + 1;
  if (groups > edges.size() / kLeastInGroup) return false;

  std::vector<std::uint32_t> cursors(groups);
  for (const BareEdge edge : edges) ++cursors[(vertex_of(edge) >> shift) - first_group];
  std::exclusive_scan(cursors.begin(), cursors.end(), cursors.begin(), std::uint32_t{0});
  const LargeArray<std::uint32_t> storage(edges.size());
  const std::span packed = storage.span();
  const std::uint64_t low_vertex = (1U << shift) - 1;
  for (const BareEdge edge : edges) {
    packed[cursors[(vertex_of(edge) >> shift) - first_group]++] =
        static_cast<std::uint32_t>((vertex_of(edge) & low_vertex) << neighbor_bits | edge);
  }

  const hwy::Sorter sorter;
  const std::uint64_t neighbors = (std::uint64_t{1} << neighbor_bits) - 1;
  std::vector<BareEdge> piece(kPiece);
  for (std::size_t group = 0, first = 0; group < groups; first = cursors[group++]) {
    std::span keys = packed.subspan(first, cursors[group] - first);
    sorter(keys.data(), keys.size(), hwy::SortAscending());
    if (dedup) keys = keys.first(keys.size() - std::ranges::unique(keys).size());
    const std::uint64_t base = (first_group + group) << shift;
    for (std::size_t count = 0; !keys.empty(); keys = keys.subspan(count)) {
      count = std::min(keys.size(), kPiece);
      std::ranges::transform(keys.first(count), piece.begin(), [&](std::uint64_t key) {
        return (base | key >> neighbor_bits) << 32 | (key & neighbors);
      });
      take(std::span(piece).first(count));
    }
  }
  return true;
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
void sort_edges(std::span<Edge> edges, bool dedup, const TakeEdges<Edge>& take) {
  if constexpr (std::is_same_v<Edge, BareEdge>) {
    if (sort_packed(edges, dedup, take)) return;
  }
  if (dedup) {
    sort_by(edges, ByEnds());
    const auto repeats =
        std::ranges::unique(edges, [](const Edge& a, const Edge& b) { return same_ends(a, b); });
    edges = edges.first(edges.size() - repeats.size());
  }
  if (!dedup || std::is_same_v<Edge, FullEdge>) sort_by(edges, Canonical());
  take(edges);
}

template <class Edge>
void sort_edges_on_disk(const EdgesOnDisk& edges, std::size_t most, bool dedup,
                        const TakeEdges<Edge>& take) {
  if (edges.count <= most) {
    const LargeArray<Edge> buffer(edges.count);
    edges.file.read(edges.first * sizeof(Edge), buffer.span());
    return sort_edges(buffer.span(), dedup, take);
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

template void sort_edges(std::span<BareEdge>, bool, const TakeEdges<BareEdge>&);
template void sort_edges(std::span<FullEdge>, bool, const TakeEdges<FullEdge>&);
template void sort_edges_on_disk(const EdgesOnDisk&, std::size_t, bool, const TakeEdges<BareEdge>&);
template void sort_edges_on_disk(const EdgesOnDisk&, std::size_t, bool, const TakeEdges<FullEdge>&);

}  // namespace edgeloam::storage
