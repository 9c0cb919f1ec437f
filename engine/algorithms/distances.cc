#include <edgeloam/algorithms.h>

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

namespace edgeloam {
namespace distance_search {
namespace {

using Vertex = Traversal::Vertex;
using Frontier = Traversal::Frontier;

constexpr double kUnreached = std::numeric_limits<double>::infinity();

// Breadth first. Where a level has many of the edges, each vertex that is left looks for a parent
// instead, and stops at its first (Beamer's direction-optimizing search).
void count_hops(Traversal& graph, Vertex source, Follow follow, VertexArray<double>& distance) {
  VertexBits unseen = graph.bits(true);
  unseen.erase(source);
  const auto has_many_edges = [&](const Frontier& level) {
    std::uint64_t edges = 0;
    return std::ranges::any_of(level, [&](Vertex vertex) {
      return (edges += graph.degree(vertex, follow)) > graph.edge_count() / 30;
    });
  };
  std::size_t size_before = 0;
  double hops = 1;
  for (Frontier level{source}; !level.empty(); ++hops) {
    if (level.size() > 2 * std::exchange(size_before, level.size()) && has_many_edges(level)) {
      VertexBits found;
      do {
        found = graph.mark(unseen, reversed(follow), [&, hops](const Traversal::List& list) {
          for (const Vertex one : list.neighbors) {
            if (unseen.contains(one)) continue;
            distance.set(list.vertex, hops);
            return true;
          }
          return false;
        });
        ++hops;
      } while ((size_before = unseen.erase_all(found)) > graph.size() / 18);
      level = graph.select(found, [](Vertex /*vertex*/) { return true; });
    }
    level = graph.collect(level, follow, [&, hops](const Traversal::List& list, Frontier& found) {
      for (const Vertex to : list.neighbors) {
        if (!unseen.erase(to)) continue;
        distance.set(to, hops);
        found.push_back(to);
      }
    });
  }
}

// About a quarter of them are this near. All of a few are.
double near_limit(const Frontier& waiting, const VertexArray<double>& distance) {
  std::array<double, 64> some{};
  if (waiting.size() <= some.size()) return kUnreached;
  for (std::size_t i = 0; i < some.size(); ++i)
    some[i] = distance.get(waiting[i * waiting.size() / some.size()]);
  std::ranges::nth_element(some, some.begin() + some.size() / 4);
  return some[some.size() / 4];
}

// Dijkstra's order, on one thread. Outdated entries go whenever they are half of the heap.
void settle_one_by_one(Traversal& graph, const Frontier& waiting, Follow follow,
                       VertexArray<double>& distance) {
  using Entry = std::pair<double, Vertex>;
  const std::size_t most = 2 * std::size_t{graph.size()};
  graph.reserve(most * sizeof(Entry));
  std::vector<Entry> heap;
  heap.reserve(most);
  const auto is_outdated = [&](const Entry& one) { return one.first > distance.get(one.second); };
  const auto push = [&](const Frontier& vertices) {
    if (heap.size() + vertices.size() > most) {
      std::erase_if(heap, is_outdated);
      std::ranges::make_heap(heap, std::greater());
    }
    for (const Vertex vertex : vertices) {
      heap.emplace_back(distance.get(vertex), vertex);
      std::ranges::push_heap(heap, std::greater());
    }
  };
  for (push(waiting); !heap.empty();) {
    std::ranges::pop_heap(heap, std::greater());
    const Entry nearest = heap.back();
    heap.pop_back();
    if (is_outdated(nearest)) continue;
    push(graph.expand(Frontier{nearest.second}, follow, [&](Vertex from, Vertex to, float weight) {
      return distance.lower(to, distance.get(from) + weight);
    }));
  }
}

// Each step relaxes the edges of the nearest vertices that wait (rho-stepping), so no bucket width
// has to suit the weights. Rounding keeps sums in order, so the order of the steps changes no bit.
void add_weights(Traversal& graph, Vertex source, Follow follow, VertexArray<double>& distance) {
  VertexBits waits = graph.bits(false);
  std::vector<std::uint64_t> work(16 * std::size_t{graph.threads()});  // a cache line for each
  for (Frontier waiting{source}; !waiting.empty();) {
    // On some graphs the same vertices come nearer again and again.
    if (std::reduce(work.begin(), work.end()) > 32 * (graph.edge_count() + graph.size()))
      return settle_one_by_one(graph, waiting, follow, distance);
    const double limit = near_limit(waiting, distance);
    const Frontier near = graph.select(waiting, [&](Vertex vertex) {
      return distance.get(vertex) <= limit && (waits.erase(vertex), true);
    });
    waiting = graph.select(waiting, [&](Vertex vertex) { return waits.contains(vertex); });
    const Frontier nearer =
        graph.collect(near, follow, [&](const Traversal::List& list, Frontier& found) {
          const double own = distance.get(list.vertex);
          work[16 * std::size_t{list.thread}] += 1 + list.neighbors.size();
          for (std::size_t i = 0; i < list.neighbors.size(); ++i) {
            const Vertex to = list.neighbors[i];
            if (distance.lower(to, own + list.weights[i]) && waits.insert(to)) found.push_back(to);
          }
        });
    waiting.insert(waiting.end(), nearer.begin(), nearer.end());
  }
}

}  // namespace
}  // namespace distance_search

std::vector<double> distances(const Snapshot& graph, Index source, const DistanceOptions& options) {
  Traversal traversal(graph, {.edge_types = options.edge_types,
                              .weighted = options.weighted,
                              .bytes_per_vertex = 9,
                              .on_progress = options.on_progress});
  const Traversal::Vertex start = traversal.vertex(source, options.type);
  VertexArray<double> distance = traversal.array(distance_search::kUnreached);
  distance.set(start, 0);
  traversal.begin_stage("distances", traversal.size());
  (options.weighted ? distance_search::add_weights : distance_search::count_hops)(
      traversal, start, traversal.is_undirected() ? Follow::kOut : options.direction, distance);
  return distance.release();
}

}  // namespace edgeloam
