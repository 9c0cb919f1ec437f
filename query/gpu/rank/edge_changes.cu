#include "query/gpu/rank/edge_changes.h"

#include "query/gpu/cache/sealed_list.h"

namespace edgeloam::query {
namespace {

// What is left to compare of a list.
struct ListRest {
  // The neighbor and the weight's bits, or past the end a value that no edge has.
  __device__ std::uint64_t edge(std::uint32_t ahead) const {
    if (ahead >= list.degree) return UINT64_MAX;
    const float* weights = list.partition->weights;
    return halves(list.partition->neighbors[list.begin + ahead],
                  __float_as_uint(weights != nullptr ? weights[list.begin + ahead] : 1));
  }
  __device__ void pass(std::uint32_t count) {
    list.begin += count;
    list.degree -= count;
  }

  SealedList list;
};

struct FoundChanges {
  std::uint64_t* count;
  std::uint64_t most;
  EdgeDelta* deltas;
  float* weights;
};

// A warp compares each list. Edges keep their order, so after a difference it looks a little way
// ahead for where the lists agree again. A wrong guess only makes more deltas than are needed.
void compare_type(const GpuContext& gpu, ListsView before, ListsView after, Vertex vertices,
                  FoundChanges found) {
  for_each(gpu, std::size_t{32} * vertices, [=] __device__(std::size_t thread) {
    const unsigned lane = thread % 32;
    const Vertex target = thread / 32;
    ListRest old{sealed_list(before, target)};
    ListRest now{sealed_list(after, target)};
    while (old.list.degree != 0 || now.list.degree != 0) {
      const std::uint64_t one = old.edge(lane);
      const std::uint64_t other = now.edge(lane);
      const std::uint32_t alike =
          __clz(__brev(__ballot_sync(~0U, one != other || one == UINT64_MAX)));
      old.pass(alike);
      now.pass(alike);
      if (alike != 0) continue;
      const std::uint32_t added =
          __clz(__brev(__ballot_sync(~0U, other == __shfl_sync(~0U, one, 0))));
      const std::uint32_t removed =
          __clz(__brev(__ballot_sync(~0U, one == __shfl_sync(~0U, other, 0))));
      const bool is_new = added != removed ? added < removed : now.list.degree > old.list.degree;
      (is_new ? now : old).pass(1);
      const std::uint64_t place =
          __shfl_sync(~0U, lane == 0 ? atomicAdd(cuda_word(found.count), 1) : 0, 0);
      if (place >= found.most) return;
      if (lane != 0) continue;
      const std::uint64_t edge = is_new ? other : one;
      found.deltas[place] = {.target = after.own_start + target,
                             .source = after.neighbor_start + high_half(edge),
                             .copies = is_new ? 1 : -1};
      found.weights[place] = __uint_as_float(low_half(edge));
    }
  });
}

}  // namespace

std::optional<EdgeChanges> compare_lists(PartitionCache& cache,
                                         std::span<const PlacedLists> earlier,
                                         const storage::Graph& graph, bool weighted,
                                         std::uint64_t most) {
  const GpuContext& gpu = cache.gpu;
  const std::vector<Vertex> starts = graph.type_starts();
  EdgeChanges changes{.type_starts = {gpu, starts}, .deltas = {gpu, most}, .weights = {gpu, most}};
  const Keys count = zeros<std::uint64_t>(gpu, 1);
  std::uint64_t found = 0;
  for (int type = 0; type < std::ssize(earlier); ++type) {
    const PlacedLists lists(cache, in_lists(graph, type, {.end = starts.back()}, weighted),
                            Overflow::kUncached);
    compare_type(gpu, earlier[type].view(), lists.view(),
                 graph.vertices(graph.edges(type).target_type).index_count,
                 {.count = count.data(),
                  .most = most,
                  .deltas = changes.deltas.data(),
                  .weights = changes.weights.data()});
    found = last_of(count);  // which also waits, before the pins go
    if (found > most) return std::nullopt;
  }
  changes.deltas.shorten(found);
  changes.weights.shorten(found);
  return changes;
}

}  // namespace edgeloam::query
