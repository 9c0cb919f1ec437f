// The sampling rule as query/README.md states it, written a second time, down to Philox.
#pragma once

#include <edgeloam/sample.h>

#include <array>
#include <cstdint>
#include <vector>

#include "tests/reference/plain_graph.h"

namespace edgeloam::test {

using PhiloxWords = std::array<std::uint32_t, 4>;

PhiloxWords plain_philox(std::uint64_t key, PhiloxWords counter);

std::uint32_t plain_draw(std::uint64_t key, std::uint32_t vertex, std::uint32_t number,
                         std::uint32_t bound);

Subgraph plain_sample(const PlainGraph& graph, const std::vector<Index>& seeds,
                      const SampleOptions& options, std::int64_t batch);

}  // namespace edgeloam::test
