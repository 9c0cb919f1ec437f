#include "query/pagerank/out_weights.h"

#include <algorithm>
#include <numeric>

#include "storage/base/arithmetic.h"
#include "storage/read/list_scanner.h"

namespace edgeloam::query {

std::vector<double> out_weights(const storage::Graph& graph, const Runtime& runtime) {
  using storage::Vertex;
  const std::vector<Vertex> starts = graph.type_starts();
  constexpr Vertex kTaskVertices = 1 << 14;
  std::vector<double> totals(starts.back());
  for (const storage::EdgeSet& edges : graph.edge_sets()) {
    const Vertex count = graph.vertices(edges.source_type).index_count;
    MemoryPool& memory = runtime.memory();
    const bool mapped = memory.admit(
        edges.out->pages(storage::EdgeArrays::kWeights | storage::EdgeArrays::kOffsets));
    const std::uint64_t window_bytes =
        mapped ? 0 : storage::window_bytes_within(memory.limit() / runtime.threads());
    runtime.workers().for_each(
        divide_up(count, kTaskVertices), [&](std::size_t task, unsigned /*worker*/) {
          std::vector<Vertex> vertices(
              std::min<std::size_t>(kTaskVertices, count - task * kTaskVertices));
          std::iota(vertices.begin(), vertices.end(), task * kTaskVertices);
          storage::ListScanner(window_bytes)
              .scan(edges.adjacency(Direction::kOut), storage::EdgeArrays::kWeights, vertices,
                    [&](std::size_t i, const storage::LiveList& list) {
                      double& total = totals[starts[edges.source_type] + vertices[i]];
                      list.for_each([&](std::uint32_t /*position*/, storage::Place place) {
                        total += edges.columns.weights ? list.weight(place) : 1;
                      });
                    });
        });
    if (!mapped) edges.out->release(storage::EdgeArrays::kOffsets);
  }
  return totals;
}

}  // namespace edgeloam::query
