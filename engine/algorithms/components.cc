#include <edgeloam/algorithms.h>

#include <algorithm>
#include <map>

namespace edgeloam {
namespace component_search {
namespace {

using Vertex = Traversal::Vertex;
using Frontier = Traversal::Frontier;

constexpr Vertex kNone = UINT32_MAX;
constexpr Traversal::Vertices kAll;

// A one-to-one shuffle of the numbers, which leaves 0 in its place.
Vertex shuffled(Vertex number) {
  number = (number ^ number >> 16) * 0x7feb352dU;
  number = (number ^ number >> 15) * 0x846ca68bU;
  return number ^ number >> 16;
}

// A parent is lower than its child, so a root is the lowest of its tree. Paths halve on the way.
Vertex root_of(VertexArray<Vertex>& parent, Vertex vertex) {
  for (Vertex above = parent.get(vertex); above != vertex; above = parent.get(vertex)) {
    const Vertex next = parent.get(above);
    if (next != above) parent.set(vertex, next);
    vertex = next;
  }
  return vertex;
}

void join(VertexArray<Vertex>& parent, Vertex one, Vertex other) {
  do {
    one = root_of(parent, one);
    other = root_of(parent, other);
    if (one < other) std::swap(one, other);
  } while (one != other && !parent.replace(one, one, other));
}

// Requires a graph with a vertex. A removed one has no parent.
Frontier sample_of(const Traversal& graph, const VertexArray<Vertex>& parent) {
  Frontier some;
  for (Vertex draw = 0; draw < 1024 || some.empty(); ++draw) {
    if (const Vertex one = shuffled(draw) % graph.size(); parent.get(one) != kNone)
      some.push_back(one);
  }
  return some;
}

// Two edges of each vertex already join most of the largest component, whose other edges then need
// no visit (Afforest).
void join_sampled(Traversal& graph, VertexArray<Vertex>& parent, VertexArray<Index>& label) {
  // The first edge needs no search for a root. The label holds the second meanwhile.
  graph.scan(kAll, Follow::kOut, [&](const Traversal::List& list) {
    const auto neighbors = list.neighbors.empty() ? std::span(&list.vertex, 1) : list.neighbors;
    parent.set(list.vertex, std::min(list.vertex, neighbors[0]));
    label.set(list.vertex, neighbors[std::min<std::size_t>(neighbors.size() - 1, 1)]);
  });
  // Each thread shortens the chains in its own range, which the others' joins would have to climb.
  graph.for_each(kAll, [&](Vertex one) { parent.set(one, parent.get(parent.get(one))); });
  graph.for_each(kAll, [&](Vertex vertex) {
    parent.prefetch(std::max<Index>(label.get(std::min(vertex + 16, graph.size() - 1)), 0));
    join(parent, vertex, label.get(vertex));
  });
  std::map<Vertex, int> hits;
  for (const Vertex vertex : sample_of(graph, parent)) ++hits[root_of(parent, vertex)];
  const Vertex largest =
      std::ranges::max_element(hits, {}, [](const auto& one) { return one.second; })->first;
  const Frontier others = graph.select(kAll, [&](Vertex vertex) {
    const Vertex root = root_of(parent, vertex);
    parent.set(vertex, root);
    return root != largest;
  });
  const auto join_all = [&](const Traversal::List& list) {
    for (const Vertex neighbor : list.neighbors) join(parent, list.vertex, neighbor);
  };
  graph.scan(others, Follow::kOut, join_all);
  if (!graph.is_undirected()) graph.scan(others, Follow::kIn, join_all);
}

// From disk, one pass over all edges is less. Most of them only set a bit, which joins them later.
void join_in_one_pass(Traversal& graph, VertexArray<Vertex>& parent) {
  graph.for_each(kAll, [&](Vertex vertex) { parent.set(vertex, vertex); });
  const Vertex hub = std::ranges::max(sample_of(graph, parent), {},
                                      [&](Vertex one) { return graph.degree(one, Follow::kIn); });
  VertexBits with_hub = graph.bits(false);
  with_hub.insert(hub);
  graph.scan(kAll, Follow::kOut, [&](const Traversal::List& list) {
    const auto is_with_hub = [&](Vertex vertex) { return with_hub.contains(vertex); };
    if (is_with_hub(list.vertex) || std::ranges::any_of(list.neighbors, is_with_hub)) {
      with_hub.insert(list.vertex);
      for (const Vertex neighbor : list.neighbors) with_hub.insert(neighbor);
    } else {
      for (const Vertex neighbor : list.neighbors) join(parent, list.vertex, neighbor);
    }
  });
  graph.for_each(with_hub, [&](Vertex vertex) { join(parent, hub, vertex); });
}

void label_weak(Traversal& graph, VertexArray<Index>& label) {
  VertexArray<Vertex> parent = graph.array(kNone);
  graph.is_in_memory() ? join_sampled(graph, parent, label) : join_in_one_pass(graph, parent);
  graph.for_each(kAll, [&](Vertex vertex) { label.set(vertex, root_of(parent, vertex)); });
}

// Each vertex takes the lowest color that reaches it. Those that reach back to their color's owner
// are its component, and the rest go on within their colors. As colors are shuffled, a round halves
// what reaches a vertex on average, so even a chain of components takes few rounds.
void label_strong(Traversal& graph, VertexArray<Index>& label) {
  VertexArray<Vertex> part = graph.array<Vertex>();
  VertexArray<Vertex> color = graph.array<Vertex>();
  VertexArray<Vertex> owner = graph.array(kNone);
  VertexArray<Vertex> lowest = graph.array(kNone);
  const auto is_open = [&](Vertex vertex) { return owner.get(vertex) == kNone; };
  for (Frontier open = graph.select(kAll, is_open); !open.empty();
       open = graph.select(open, is_open)) {
    graph.for_each(open, [&](Vertex vertex) {
      part.set(vertex, color.get(vertex));
      color.set(vertex, shuffled(vertex));
    });
    const auto spread = [&](Vertex from, Vertex to) {
      const Vertex own = color.get(from);
      return own < color.get(to) && part.get(from) == part.get(to) && is_open(to) &&
             color.lower(to, own);
    };
    Frontier front = graph.expand(open, Follow::kOut, spread);
    while (!front.empty()) front = graph.expand(front, Follow::kOut, spread);

    front = graph.select(open, [&](Vertex vertex) {
      return color.get(vertex) == shuffled(vertex) && owner.replace(vertex, kNone, vertex);
    });
    while (!front.empty()) {
      front = graph.expand(front, Follow::kIn, [&](Vertex from, Vertex to) {
        return is_open(to) && color.get(to) == color.get(from) &&
               owner.replace(to, kNone, owner.get(from));
      });
    }
  }
  graph.for_each(kAll, [&](Vertex vertex) { lowest.lower(owner.get(vertex), vertex); });
  graph.for_each(kAll, [&](Vertex vertex) { label.set(vertex, lowest.get(owner.get(vertex))); });
}

}  // namespace
}  // namespace component_search

RawVector<Index> components(const Snapshot& graph, const ComponentOptions& options) {
  Traversal traversal(graph, {.edge_types = options.edge_types,
                              .bytes_per_vertex = options.strong ? 28U : 12U,
                              .on_progress = options.on_progress});
  VertexArray<Index> label = traversal.array(kNoLabel);
  if (graph.vertex_count() == 0) return label.release();
  const bool strong = options.strong && !traversal.is_undirected();
  traversal.begin_stage("components", std::uint64_t{traversal.size()} * (strong ? 6 : 1));
  (strong ? component_search::label_strong : component_search::label_weak)(traversal, label);
  return label.release();
}

}  // namespace edgeloam
