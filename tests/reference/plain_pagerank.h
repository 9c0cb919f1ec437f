#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

#include "tests/reference/plain_graph.h"
#include "tests/reference/typed_graph.h"

namespace edgeloam::test {

/// Power iteration in float64. It pushes along out-edges, where the engine pulls along in-edges.
inline std::vector<double> plain_pagerank(const PlainGraph& graph, int iterations,
                                          double damping = 0.85) {
  const auto count = static_cast<double>(graph.ids.size() - graph.removed.size());
  std::vector<double> ranks(graph.ids.size(), 1 / count);
  for (const Index vertex : graph.removed) ranks[vertex] = 0;
  for (int i = 0; i < iterations; ++i) {
    std::vector<double> next(ranks.size());
    double spread = 1 - damping;
    for (std::size_t source = 0; source < ranks.size(); ++source) {
      const auto& targets = graph.out[source];
      if (targets.empty()) spread += damping * ranks[source];
      for (const Index target : targets) {
        next[target] += damping * ranks[source] / static_cast<double>(targets.size());
      }
    }
    for (double& rank : next) rank += spread / count;
    for (const Index vertex : graph.removed) next[vertex] = 0;
    ranks = next;
  }
  return ranks;
}

/// The same with types, weights, personalization and a start. Requires a number of iterations.
inline std::vector<double> plain_pagerank(const TypedGraph& graph, const PageRankOptions& options) {
  const auto normalize = [](std::vector<double>& values) {
    const double total = std::accumulate(values.begin(), values.end(), 0.0);
    for (double& value : values) value /= total;
  };
  const auto counts = [&](const EdgeType& type) {
    return options.edge_types.empty() || std::ranges::count(options.edge_types, type.relation) != 0;
  };
  std::vector<Index> starts;
  std::vector<double> even;
  for (std::size_t type = 0; type < graph.ids.size(); ++type) {
    starts.push_back(std::ssize(even));
    const bool is_joined = options.edge_types.empty() ||
                           std::ranges::any_of(graph.schema.edge_types, [&](const EdgeType& one) {
                             return counts(one) && (std::cmp_equal(one.source_type, type) ||
                                                    std::cmp_equal(one.target_type, type));
                           });
    for (Index vertex = 0; vertex < std::ssize(graph.ids[type]); ++vertex)
      even.push_back(graph.removed[type].contains(vertex) || !is_joined ? 0 : 1);
  }
  normalize(even);
  std::vector<double> jumps = options.personalize.empty() ? even : std::vector<double>(even.size());
  for (const Teleport& one : options.personalize)
    jumps[starts[find_vertex_type(graph.schema, one.type)] + one.vertex] += one.weight;
  normalize(jumps);
  std::vector<double> ranks = options.start.empty() ? jumps : even;
  for (std::size_t vertex = 0; vertex < options.start.size(); ++vertex)
    ranks[vertex] = even[vertex] > 0 ? options.start[vertex] : 0;
  normalize(ranks);

  const auto for_each_edge = [&](auto visit) {
    for (std::size_t type = 0; type < graph.edges.size(); ++type) {
      const EdgeType& ends = graph.schema.edge_types[type];
      if (!counts(ends)) continue;
      for (const TypedGraph::Edge& edge : graph.edges[type])
        visit(starts[ends.source_type] + edge.source, starts[ends.target_type] + edge.target,
              options.weighted ? edge.data.weight : 1.0);
    }
  };
  std::vector<double> totals(ranks.size());
  for_each_edge([&](Index source, Index /*target*/, double weight) { totals[source] += weight; });
  for (int i = 0; i < *options.iterations; ++i) {
    std::vector<double> next(ranks.size());
    for_each_edge([&](Index source, Index target, double weight) {
      if (weight > 0) next[target] += options.damping * ranks[source] * weight / totals[source];
    });
    const double spread = 1 - std::accumulate(next.begin(), next.end(), 0.0);
    for (std::size_t vertex = 0; vertex < next.size(); ++vertex)
      ranks[vertex] = next[vertex] + spread * jumps[vertex];
  }
  return ranks;
}

inline double l1_distance(const std::vector<double>& a, const std::vector<double>& b) {
  double distance = a.size() == b.size() ? 0 : INFINITY;
  for (std::size_t i = 0; i < a.size() && i < b.size(); ++i) distance += std::abs(a[i] - b[i]);
  return distance;
}

}  // namespace edgeloam::test
