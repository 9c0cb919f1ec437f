#include "query/sample/chunk_plan.h"

#include <algorithm>

namespace edgeloam::query {
namespace {

// For a list that spans chunks, the host makes the draws too, to learn where each falls.
template <class Emit>
void for_each_drawn_edge(const BatchBuilder& batch, const FrontierList& list, PositionSet& taken,
                         Emit emit) {
  select_positions(batch.selection(), list.extent.degree, Draws(batch.stream_key(), list.vertex),
                   taken, [&](std::uint32_t position) { emit(list.extent.begin + position); });
}

}  // namespace

std::vector<ChunkVisit> plan_chunk_visits(const storage::Adjacency& adjacency,
                                          std::span<const BatchBuilder> batches) {
  std::vector<ChunkVisit> visits;
  std::vector<std::size_t> first_visit;
  for (const auto& partition : adjacency.partitions()) {
    const auto index = static_cast<std::uint32_t>(first_visit.size());
    first_visit.push_back(visits.size());
    for (const storage::Chunk& chunk : partition->chunks()) {
      visits.push_back(
          {.partition = partition.get(), .partition_index = index, .chunk = chunk, .shares = {}});
    }
  }

  PositionSet taken;
  for (std::uint32_t b = 0; b < batches.size(); ++b) {
    const BatchBuilder& batch = batches[b];
    for (std::uint32_t l = 0; l < batch.lists().size(); ++l) {
      const FrontierList& list = batch.lists()[l];
      if (batch.selection().count(list.extent.degree) == 0) continue;
      const storage::Partition& partition = *adjacency.partitions()[list.partition];
      const auto add = [&](std::uint32_t edge, std::uint32_t draws) {
        auto& shares = visits[first_visit[list.partition] + partition.chunk_of(edge)].shares;
        if (shares.empty() || shares.back().batch != b || shares.back().list != l) {
          shares.push_back({.batch = b, .list = l, .draws = 0});
        }
        shares.back().draws += draws;
      };
      const auto [begin, degree] = list.extent;
      if (partition.chunk_of(begin) == partition.chunk_of(begin + degree - 1)) {
        add(begin, batch.selection().count(degree));
      } else {
        for_each_drawn_edge(batch, list, taken, [&](std::uint32_t edge) { add(edge, 1); });
      }
    }
  }
  std::erase_if(visits, [](const ChunkVisit& visit) { return visit.shares.empty(); });
  return visits;
}

void place_share(const storage::Chunk& chunk, const ListShare& share,
                 std::span<const Vertex> neighbors, BatchBuilder& batch, PositionSet& taken) {
  const FrontierList& list = batch.lists()[share.list];
  Vertex* slot = &batch.drawn()[list.first_draw];
  if (share.draws == batch.selection().count(list.extent.degree)) {
    std::ranges::copy(neighbors, slot);
  } else if (batch.selection().takes_all(list.extent.degree)) {
    std::ranges::copy(neighbors,
                      slot + (std::max(chunk.first_edge, list.extent.begin) - list.extent.begin));
  } else {
    auto neighbor = neighbors.begin();
    for_each_drawn_edge(batch, list, taken, [&](std::uint32_t edge) {
      if (edge - chunk.first_edge < chunk.edges) *slot = *neighbor++;
      ++slot;
    });
  }
}

}  // namespace edgeloam::query
