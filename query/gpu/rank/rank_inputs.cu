#include "query/gpu/rank/rank_inputs.h"

#include "query/gpu/cache/sealed_list.h"

namespace edgeloam::query {

DeviceArray<std::uint32_t> device_degrees(PartitionCache& cache, const storage::Graph& graph,
                                          Direction direction) {
  const Vertex indices = graph.type_starts().back();
  DeviceArray<std::uint32_t> degrees = zeros<std::uint32_t>(cache.gpu, indices);
  for (int type = 0; type < std::ssize(graph.edge_sets()); ++type) {
    const PlacedLists placed(cache,
                             {.graph = graph,
                              .edge_type = type,
                              .direction = direction,
                              .range = {.end = indices},
                              .arrays = 0},
                             Overflow::kUncached);
    for_each(cache.gpu, graph.edges(type).adjacency(direction).sealed.vertex_count(),
             [lists = placed.view(), all = degrees.data()] __device__(std::size_t vertex) {
               all[lists.own_start + vertex] += sealed_list(lists, vertex).degree;
             });
    cache.gpu.synchronize();  // before the pins go
  }
  return degrees;
}

RankInputs make_rank_inputs(PartitionCache& cache, const storage::Graph& graph,
                            const std::uint32_t* places) {
  const GpuContext& gpu = cache.gpu;
  const std::vector<Vertex> starts = graph.type_starts();
  std::vector<EdgeDelta> deltas;
  std::vector<float> weights;
  for (const storage::EdgeSet& edges : graph.edge_sets()) {
    const PendingEdges pending(edges);
    for (const auto [target, source, copies] : pending.deltas)
      deltas.push_back({.target = starts[edges.target_type] + target,
                        .source = starts[edges.source_type] + source,
                        .copies = copies});
    weights.insert(weights.end(), pending.weights.begin(), pending.weights.end());
    weights.resize(deltas.size(), 1);
  }

  RankInputs inputs{.out_degrees = {gpu, starts.back(), Lifetime::kCached},
                    .deltas = {gpu, deltas, Lifetime::kCached},
                    .delta_weights = {gpu, weights, Lifetime::kCached}};
  cache.stats.edit_bytes_uploaded += inputs.deltas.bytes() + inputs.delta_weights.bytes();
  std::uint32_t* degrees = inputs.out_degrees.data();
  const DeviceArray<std::uint32_t> sealed = device_degrees(cache, graph, Direction::kOut);
  for_each(gpu, sealed.size(), [=, by_index = sealed.data()] __device__(std::size_t vertex) {
    degrees[place_of(places, vertex)] = by_index[vertex];
  });
  for_each(gpu, deltas.size(), [=, all = inputs.deltas.data()] __device__(std::size_t i) {
    EdgeDelta& delta = all[i];
    delta.target = place_of(places, delta.target);
    delta.source = place_of(places, delta.source);
    atomicAdd(degrees + delta.source, static_cast<std::uint32_t>(delta.copies));
  });
  const DeviceArray<Vertex> gone(gpu, removed_vertices(graph));
  for_each(gpu, gone.size(), [=, vertices = gone.data()] __device__(std::size_t i) {
    degrees[place_of(places, vertices[i])] = kRemovedVertex;
  });
  return inputs;
}

}  // namespace edgeloam::query
