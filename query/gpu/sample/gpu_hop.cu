#include "query/gpu/sample/gpu_hop.h"

#include <algorithm>

#include "query/gpu/cuda/primitives.h"
#include "query/gpu/sample/sharded_sampler.h"
#include "query/sample/job/batch_limit.h"

namespace edgeloam::query {

GpuHop gpu_hop(Shards shards, const storage::Graph& graph, const HopJob& job,
               GpuSpan<const Index> keys) {
  check_batch_size({.rows = static_cast<double>(keys.size)});
  ShardedSampler sampler(shards, graph, job.rule);
  const GpuContext& gpu = sampler.gpu();
  const Route& route = job.rule.routes[job.edge_type];
  const storage::VertexSet& vertices = graph.vertices(route.own_type);
  const HopRequest usual = blank_request(job.rule, job.batch, 0, job.edge_type);
  const DeviceArray<HopRequest> requests(gpu, keys.size);
  const DeviceArray<Index> bad_key = zeros<Index>(gpu, 2);
  const DeviceArray<Vertex> removed(gpu, vertices.removed.all());
  for_each(gpu, keys.size,
           [=, disjoint = job.rule.options.disjoint, indices = vertices.index_count,
            gone = removed.data(), gone_count = removed.size(), bad = bad_key.data(),
            out = requests.data()] __device__(std::size_t i) {
             const Index key = keys.data[i];
             const std::size_t at = first_not(std::size_t{0}, gone_count,
                                              [&](std::size_t j) { return gone[j] < key; });
             HopRequest request = usual;
             if (key < 0 || key >= indices || (at < gone_count && gone[at] == key)) {
               bad[0] = 1;
               bad[1] = key;
             } else if (request.fanout != 0) {
               request.vertex = static_cast<Vertex>(key);
               request.seed = disjoint ? i : 0;
             }
             out[i] = request;
           });
  const HopDraws drawn = sampler.draw(requests, {}, {keys.size}, [&](std::uint64_t total) {
    check_batch_size({.edges = static_cast<double>(total)}, job.options.max_edges);
  });

  const std::size_t edges = drawn.neighbors.size();
  DeviceArray<std::int64_t> values(gpu, keys.size + edges + drawn.ids.size());
  std::int64_t* counts = values.data();
  for_each(gpu, std::max(keys.size, edges),
           [=, starts = drawn.starts.data(),
            neighbors = drawn.neighbors.data()] __device__(std::size_t i) {
             if (i < keys.size) counts[i] = static_cast<std::int64_t>(starts[i + 1] - starts[i]);
             if (i < edges) counts[keys.size + i] = neighbors[i];
           });
  gpu.copy(counts + keys.size + edges, drawn.ids.data(), drawn.ids.bytes());
  if (const std::vector<Index> bad = bad_key.to_host(); bad[0] != 0) vertices.checked(bad[1]);
  return {.counts = {.data = counts, .size = keys.size},
          .neighbors = {.data = counts + keys.size, .size = edges},
          .edge_ids = {.data = counts + keys.size + edges, .size = drawn.ids.size()},
          .memory = std::move(values).hand_over()};
}

}  // namespace edgeloam::query
