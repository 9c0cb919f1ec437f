// Prints each vertex's core number: the largest k for which it lies in a subgraph where every
// vertex has at least k edges. Usage: k_core DB
#include <edgeloam/edgeloam.h>

#include <algorithm>
#include <exception>
#include <iostream>

using edgeloam::Traversal;
using Vertex = Traversal::Vertex;

static edgeloam::RawVector<std::int64_t> core_numbers(const edgeloam::Snapshot& snapshot) {
  Traversal graph(snapshot, {.bytes_per_vertex = 16});
  const auto follow = graph.is_undirected() ? edgeloam::Follow::kOut : edgeloam::Follow::kBoth;
  auto degree = graph.array<std::int64_t>();
  auto core = graph.array<std::int64_t>(-1);
  graph.for_each(Traversal::all(), [&](Vertex vertex) {
    degree.set(vertex, static_cast<std::int64_t>(graph.degree(vertex, follow)));
  });
  const auto is_left = [&](Vertex vertex) { return core.get(vertex) < 0; };
  for (auto left = graph.select(Traversal::all(), is_left); !left.empty();
       left = graph.select(left, is_left)) {
    const std::int64_t k =
        degree.get(std::ranges::min(left, {}, [&](Vertex vertex) { return degree.get(vertex); }));
    // Peeling a vertex takes an edge from each neighbor, which may then be peeled in turn.
    auto peeled = graph.select(left, [&](Vertex vertex) { return degree.get(vertex) == k; });
    while (!peeled.empty()) {
      graph.for_each(peeled, [&](Vertex vertex) { core.set(vertex, k); });
      peeled = graph.expand(peeled, follow, [&](Vertex /*from*/, Vertex to) {
        return is_left(to) && degree.add(to, -1) == k + 1;
      });
    }
  }
  return core.release();
}

int main(int count, char** arguments) try {
  const auto snapshot = edgeloam::Database::open(count == 2 ? arguments[1] : ".").snapshot();
  const auto core = core_numbers(snapshot);
  for (const edgeloam::Index vertex : snapshot.vertices())
    std::cout << edgeloam::to_string(snapshot.id_of(vertex)) << '\t' << core[vertex] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
