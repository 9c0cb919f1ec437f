#include <edgeloam/algorithms.h>

#include <algorithm>
#include <array>
#include <cmath>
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
    level = graph.collect(level, follow, [&](const Traversal::List& list, Frontier& found) {
      for (const Vertex to : list.neighbors) {
        if (unseen.erase(to)) found.push_back(to);
      }
    });
    graph.for_each(level, [&, hops](Vertex vertex) { distance.set(vertex, hops); });
  }
}

// About that share of them are this near.
double near_limit(const Frontier& waiting, const VertexArray<double>& distance, double share) {
  std::vector<double> some(std::clamp<std::size_t>(waiting.size() / 256, 32, 4096));
  for (std::size_t i = 0; i < some.size(); ++i)
    some[i] = -distance.get(waiting[i * waiting.size() / some.size()]);
  const auto limit = some.begin() + static_cast<int>(share * static_cast<double>(some.size()));
  std::ranges::nth_element(some, limit);
  return *limit;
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

// Each step relaxes the edges of the nearest vertices that wait (rho-stepping), a few for each
// that it looks at, so no bucket width has to suit the weights. A vertex waits while its distance
// has a minus sign. Rounding keeps sums in order, so the order of the steps changes no bit.
void add_weights(Traversal& graph, Vertex source, Follow follow, VertexArray<double>& distance) {
  std::vector<std::uint64_t> work(16 * std::size_t{graph.threads()});  // a cache line for each
  const auto relax = [&](const Traversal::List& list, Frontier& found) {
    double own = distance.get(list.vertex);
    while (!distance.replace(list.vertex, own, -own)) own = distance.get(list.vertex);
    const std::size_t count = list.neighbors.size();
    work[16 * std::size_t{list.thread}] += 1 + count;
    for (std::size_t i = 0; i < count; ++i) {
      distance.prefetch(list.neighbors[std::min(i + 16, count - 1)]);
      const Vertex to = list.neighbors[i];
      const double sum = list.weights[i] - own;
      double old = distance.get(to);
      while (sum < std::abs(old) && !distance.replace(to, old, -sum)) old = distance.get(to);
      if (sum < old) found.push_back(to);  // it has come nearer, and was not waiting
    }
  };
  distance.set(source, -0.0);
  double share = 0;
  std::uint64_t done = 0;
  for (Frontier waiting{source}; !waiting.empty();) {
    // On some graphs the same vertices come nearer again and again.
    if (done > 32 * (graph.edge_count() + graph.size())) {
      graph.for_each(waiting, [&](Vertex vertex) { distance.set(vertex, -distance.get(vertex)); });
      return settle_one_by_one(graph, waiting, follow, distance);
    }
    const double wanted = 8 * static_cast<double>(waiting.size()) + 1000;
    const auto is_near = [&, limit = near_limit(waiting, distance, share)](Vertex vertex) {
      return -distance.get(vertex) <= limit;
    };
    waiting = graph.collect(waiting, is_near, follow, relax);
    const std::uint64_t edges = std::reduce(work.begin(), work.end()) - done;
    done += edges;
    share =
        std::min(std::max(share, 1e-3) * std::min(wanted / static_cast<double>(edges), 2.0), 0.5);
  }
}

}  // namespace
}  // namespace distance_search

RawVector<double> distances(const Snapshot& graph, Index source, const DistanceOptions& options) {
  Traversal traversal(graph, {.edge_types = options.edge_types,
                              .weighted = options.weighted,
                              .bytes_per_vertex = 8,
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
