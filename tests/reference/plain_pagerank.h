#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "tests/reference/plain_graph.h"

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

inline double l1_distance(const std::vector<double>& a, const std::vector<double>& b) {
  double distance = a.size() == b.size() ? 0 : INFINITY;
  for (std::size_t i = 0; i < a.size() && i < b.size(); ++i) distance += std::abs(a[i] - b[i]);
  return distance;
}

}  // namespace edgeloam::test
