#include "storage/import/edge_sort.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <numeric>
#include <optional>
#include <queue>
#include <tuple>
#include <vector>

#include "storage/base/arithmetic.h"
#include "storage/base/mapping.h"
#include "storage/runtime/scratch_vector.h"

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

// By three digits, lowest first, which beats a vector quicksort while the keys fit the cache.
// Returns the sorted keys, which lie in `keys` or in `spare`.
std::span<std::uint32_t> sort_keys(std::span<std::uint32_t> keys, int bits,
                                   ScratchVector<std::uint32_t>& spare) {
  constexpr std::size_t kLeastForDigits = 512;
  constexpr std::size_t kMostForDigits = 1 << 20;
  if (keys.size() < kLeastForDigits || keys.size() > kMostForDigits) {
    hwy::Sorter()(keys.data(), keys.size(), hwy::SortAscending());
    return keys;
  }
  const int width = divide_up(bits, 3);
  const std::uint32_t mask = (1U << width) - 1;
  std::array<std::array<std::uint32_t, 1 << 11>, 3> places;
  for (auto& of_digit : places) std::fill_n(of_digit.begin(), mask + 1, 0);
  for (const std::uint32_t key : keys) {
    ++places[0][key & mask];
    ++places[1][key >> width & mask];
    ++places[2][key >> 2 * width];
  }
  spare.resize(std::max(spare.size(), keys.size()));
  std::span into = std::span(spare).first(keys.size());
  int shift = 0;
  for (auto& next : places) {
    std::exclusive_scan(next.begin(), next.begin() + mask + 1, next.begin(), std::uint32_t{0});
    for (const std::uint32_t key : keys) into[next[key >> shift & mask]++] = key;
    std::swap(keys, into);
    shift += width;
  }
  return keys;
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
  constexpr std::size_t kKeysInLine = 16;
  const LargeArray<std::uint32_t> storage(edges.size() + kKeysInLine);
  const std::span packed = storage.span();
  const std::uint64_t low_vertex = (1U << shift) - 1;
  for (const BareEdge edge : edges) {
    const std::size_t place = cursors[(vertex_of(edge) >> shift) - first_group]++;
    packed[place] =
        static_cast<std::uint32_t>((vertex_of(edge) & low_vertex) << neighbor_bits | edge);
    __builtin_prefetch(&packed[place + kKeysInLine], 1);  // too many streams for the hardware's
  }

  ScratchVector<std::uint32_t> spare;
  const std::uint64_t neighbors = (std::uint64_t{1} << neighbor_bits) - 1;
  std::vector<BareEdge> piece(kPiece);
  for (std::size_t group = 0, first = 0; group < groups; first = cursors[group++]) {
    std::span keys =
        sort_keys(packed.subspan(first, cursors[group] - first), shift + neighbor_bits, spare);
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
