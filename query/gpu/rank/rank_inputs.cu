#include "query/gpu/rank/rank_inputs.h"

#include "query/gpu/cache/sealed_list.h"
#include "query/pagerank/cpu_ranker.h"
#include "query/pagerank/out_weights.h"
#include "query/shard/shard_places.h"
#include "query/traverse/pending_edges.h"

namespace edgeloam::query {
namespace {

// The new vertices follow all the others, in the order of their indices.
DeviceArray<std::uint32_t> with_new_vertices(const KeptTiles& tiles,
                                             const DeviceArray<Vertex>& type_starts,
                                             Vertex indices) {
  const GpuContext& gpu = type_starts.gpu();
  const DeviceArray<Vertex> old_starts(gpu, tiles.type_starts());
  DeviceArray<std::uint32_t> places(gpu, indices, Lifetime::kCached);
  for_each(gpu, indices,
           [earlier = index_map(type_starts, old_starts), old = tiles.tiles().places.data(),
            out = places.data()] __device__(std::size_t vertex) {
             const std::uint32_t index = earlier(vertex);
             out[vertex] =
                 index != IndexMap::kMissing
                     ? old[index]
                     : earlier.to[earlier.types] + vertex - earlier.to[earlier.type_of(vertex) + 1];
           });
  return places;
}

// The sealed ones, which may be null, and then those that are pending.
EdgeChanges all_changes(PartitionCache& cache, const storage::Graph& graph,
                        const EdgeChanges* sealed) {
  const GpuContext& gpu = cache.gpu;
  const std::vector<Vertex> starts = graph.type_starts();
  const std::vector<PendingEdges> pending(graph.edge_sets().begin(), graph.edge_sets().end());
  const std::size_t old = sealed != nullptr ? sealed->deltas.size() : 0;
  std::size_t count = old;
  for (const PendingEdges& own : pending) count += own.deltas.size();
  EdgeChanges all{.type_starts = {gpu, starts}, .deltas = {gpu, count}, .weights = {gpu, count}};
  cache.stats.edit_bytes_uploaded += (count - old) * (sizeof(EdgeDelta) + sizeof(float));
  count = old;
  for (int type = 0; type < std::ssize(pending); ++type) {
    const PendingEdges& own = pending[type];
    EdgeDelta* deltas = all.deltas.data() + count;
    float* weights = all.weights.data() + count;
    gpu.copy(deltas, own.deltas.data(), own.deltas.size() * sizeof(EdgeDelta));
    gpu.copy(weights, own.weights.data(), own.weights.size() * sizeof(float));
    for_each(gpu, own.deltas.size(),
             [=, targets = starts[graph.edges(type).target_type],
              sources = starts[graph.edges(type).source_type],
              has_weights = !own.weights.empty()] __device__(std::size_t i) {
               deltas[i].target += targets;
               deltas[i].source += sources;
               if (!has_weights) weights[i] = 1;
             });
    count += own.deltas.size();
  }
  if (old == 0) return all;
  gpu.copy(all.weights.data(), sealed->weights.data(), sealed->weights.bytes());
  for_each(gpu, old,
           [later = index_map(sealed->type_starts, all.type_starts), from = sealed->deltas.data(),
            to = all.deltas.data()] __device__(std::size_t i) {
             to[i] = {.target = later(from[i].target),
                      .source = later(from[i].source),
                      .copies = from[i].copies};
           });
  return all;
}

template <class T>
DeviceArray<T> by_place(const DeviceArray<T>& by_index, const std::uint32_t* places) {
  DeviceArray<T> placed(by_index.gpu(), by_index.size(), Lifetime::kCached);
  for_each(by_index.gpu(), by_index.size(),
           [=, from = by_index.data(), to = placed.data()] __device__(std::size_t vertex) {
             to[place_of(places, vertex)] = from[vertex];
           });
  return placed;
}

// A shard's pending out-edges are not its deltas, so the host counts. Others' vertices are left
// out.
std::vector<std::uint32_t> degrees_on_shard(const storage::Graph& graph, const RankJob& job,
                                            const Runtime& runtime) {
  const RankedVertices all = ranked_vertices(graph, job, runtime, runtime.workers());
  std::vector<std::uint32_t> degrees(all.degrees.size(), kRemovedVertex);
  ShardPlaces(job.type_starts, graph.shard()).for_each_own([&](std::size_t, Vertex vertex) {
    degrees[vertex] = all.degrees[vertex];
  });
  return degrees;
}

}  // namespace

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

RankInputs make_rank_inputs(PartitionCache& cache, const storage::Graph& graph, const RankJob& job,
                            const Runtime& runtime, const KeptTiles* tiles) {
  const GpuContext& gpu = cache.gpu;
  const EdgeChanges* sealed = tiles != nullptr ? tiles->sealed_changes() : nullptr;
  const auto changes = std::make_shared<const EdgeChanges>(all_changes(cache, graph, sealed));
  RankInputs inputs;
  inputs.changes = changes;
  if (tiles != nullptr && tiles->type_starts() != job.type_starts)
    inputs.places = with_new_vertices(*tiles, changes->type_starts, job.type_starts.back());
  const std::uint32_t* places = places_of(inputs, tiles);
  const bool is_whole = graph.shard().is_whole();
  inputs.out_degrees =
      by_place(is_whole ? device_degrees(cache, graph, Direction::kOut)
                        : DeviceArray<std::uint32_t>(gpu, degrees_on_shard(graph, job, runtime)),
               places);
  inputs.deltas = {gpu, changes->deltas.size(), Lifetime::kCached};
  std::uint32_t* degrees = inputs.out_degrees.data();
  for_each(gpu, inputs.deltas.size(),
           [=, first_pending = sealed != nullptr ? sealed->deltas.size() : 0,
            from = changes->deltas.data(), to = inputs.deltas.data()] __device__(std::size_t i) {
             to[i] = {.target = place_of(places, from[i].target),
                      .source = place_of(places, from[i].source),
                      .copies = from[i].copies};
             if (i >= first_pending && is_whole)
               atomicAdd(degrees + to[i].source, static_cast<std::uint32_t>(to[i].copies));
           });
  const DeviceArray<Vertex> gone(gpu, job.left_out);
  for_each(gpu, gone.size(), [=, vertices = gone.data()] __device__(std::size_t i) {
    degrees[place_of(places, vertices[i])] = kRemovedVertex;
  });
  if (job.weighted) {
    inputs.out_weights = by_place(DeviceArray<double>(gpu, out_weights(graph, runtime)), places);
    cache.stats.edit_bytes_uploaded += inputs.out_weights.bytes();
  }
  return inputs;
}

}  // namespace edgeloam::query
