// The sampling rule of tools/docs/reference/sampling.md, written a second time, down to Philox.
#pragma once

#include <edgeloam/edgeloam.h>

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "tests/reference/plain_graph.h"

namespace edgeloam::test {

using PhiloxWords = std::array<std::uint32_t, 4>;

PhiloxWords plain_philox(std::uint64_t key, PhiloxWords counter);

std::uint32_t plain_draw(std::uint64_t key, std::uint32_t vertex, std::uint32_t number,
                         std::uint32_t bound, std::uint32_t seed = 0);

/// All that a sample needs of a graph.
struct PlainLists {
  Schema schema{};
  std::function<std::vector<Neighbor>(int edge_type, Index vertex, Direction)> list{};
  /// Empty for a type that lacks the column of times.
  std::function<std::optional<Time>(int vertex_type, Index vertex)> vertex_time{};
};

struct PlainSeed {
  int type = 0;
  Index vertex = 0;
  std::optional<Time> time{};
  Time since = INT64_MIN;
};

/// With no positions, links, ids of vertices or columns.
Subgraph plain_sample(const PlainLists& graph, const std::vector<PlainSeed>& seeds,
                      const SampleOptions& options, std::int64_t batch);
/// With positions, from `first_position` on.
Subgraph plain_sample(const PlainGraph& graph, const std::vector<Index>& seeds,
                      const SampleOptions& options, std::int64_t batch,
                      std::int64_t first_position = 0);

}  // namespace edgeloam::test
