#include "query/sample/chunk_plan.h"

#include <algorithm>

#include "query/sample/drawer.h"

namespace edgeloam::query {
namespace {

// For a list that spans chunks, the host makes the draws too, to learn where each falls.
template <class Emit>
void for_each_drawn_edge(const WaveBatch& batch, const FrontierList& list, PositionSet& taken,
                         Emit emit) {
  select_positions(batch.expansion->selection, list.live.degree,
                   Draws(batch.expansion->key, list.vertex), taken,
                   [&](std::uint32_t position) { emit(list.live.begin + position); });
}

class ChunkPlanner {
 public:
  explicit ChunkPlanner(const storage::Adjacency& adjacency) : adjacency_(adjacency) {
    for (const auto& partition : adjacency.partitions()) {
      const auto index = static_cast<std::uint32_t>(first_visit_.size());
      first_visit_.push_back(visits_.size());
      for (const storage::Chunk& chunk : partition->chunks()) {
        visits_.push_back(
            {.partition = partition.get(), .partition_index = index, .chunk = chunk, .shares = {}});
      }
    }
  }

  void add_sealed(const WaveBatch& batch, ListShare share) {
    const FrontierList& list = batch.lists[share.list];
    const auto add = [&](std::uint32_t edge, std::uint32_t draws) {
      auto& shares = visit_at(list, edge).shares;
      if (shares.empty() || shares.back().batch != share.batch || shares.back().list != share.list)
        shares.push_back(share);
      shares.back().draws += draws;
    };
    const storage::LiveList& live = list.live;
    const storage::Partition& partition = adjacency_.partition_of(list.vertex);
    if (partition.chunk_of(live.begin) == partition.chunk_of(live.begin + live.degree - 1)) {
      add(live.begin, batch.expansion->selection.count(live.degree));
    } else {
      for_each_drawn_edge(batch, list, taken_, [&](std::uint32_t edge) { add(edge, 1); });
    }
  }

  void add_chosen(WaveBatch& batch, ListShare share) {
    const auto lists = std::span(batch.lists).subspan(share.list, 1);
    for (auto [list, place, draw, count] :
         chooser_.choose(batch.builder, *batch.expansion, lists)) {
      if (place.added != nullptr) batch.builder.drawn()[draw] = place.added->neighbor;
      for (; place.added == nullptr && count > 0;
           place.edge += share.draws, draw += share.draws, count -= share.draws) {
        ChunkVisit& visit = visit_at(*list, place.edge);
        share.chosen_edge = place.edge;
        share.chosen_draw = draw;
        share.draws = std::min(count, visit.chunk.first_edge + visit.chunk.edges - place.edge);
        visit.shares.push_back(share);
      }
    }
  }

  std::vector<ChunkVisit> finish() {
    std::erase_if(visits_, [](const ChunkVisit& visit) { return visit.shares.empty(); });
    return std::move(visits_);
  }

 private:
  ChunkVisit& visit_at(const FrontierList& list, std::uint32_t edge) {
    return visits_[first_visit_[adjacency_.partition_index(list.vertex)] +
                   adjacency_.partition_of(list.vertex).chunk_of(edge)];
  }

  const storage::Adjacency& adjacency_;
  std::vector<ChunkVisit> visits_;
  std::vector<std::size_t> first_visit_;
  PositionSet taken_;
  Chooser chooser_;
};

}  // namespace

std::vector<ChunkVisit> plan_chunk_visits(std::span<WaveBatch> batches) {
  const Route& route = *batches[0].expansion->route;
  ChunkPlanner planner(route.lists.sealed);
  for (std::uint32_t b = 0; b < batches.size(); ++b) {
    WaveBatch& batch = batches[b];
    const bool kernel_draws =
        Drawer::is_plain(batch.builder, route) && !batch.builder.job().options().disjoint;
    for (std::uint32_t l = 0; l < batch.lists.size(); ++l) {
      const storage::LiveList& live = batch.lists[l].live;
      if (batch.expansion->selection.count(live.degree) == 0) continue;
      const ListShare share{.batch = b, .list = l, .draws = 0};
      kernel_draws && !live.has_edits() ? planner.add_sealed(batch, share)
                                        : planner.add_chosen(batch, share);
    }
  }
  return planner.finish();
}

void place_share(const storage::Chunk& chunk, const ListShare& share,
                 std::span<const Vertex> neighbors, WaveBatch& batch, PositionSet& taken) {
  const FrontierList& list = batch.lists[share.list];
  Vertex* slot = batch.builder.drawn() + list.first_draw;
  if (share.chosen_edge != ListShare::kNotChosen) {
    std::ranges::copy(neighbors, batch.builder.drawn() + share.chosen_draw);
  } else if (share.draws == batch.expansion->selection.count(list.live.degree)) {
    std::ranges::copy(neighbors, slot);
  } else if (batch.expansion->selection.takes_all(list.live.degree)) {
    std::ranges::copy(neighbors,
                      slot + (std::max(chunk.first_edge, list.live.begin) - list.live.begin));
  } else {
    auto neighbor = neighbors.begin();
    for_each_drawn_edge(batch, list, taken, [&](std::uint32_t edge) {
      if (edge - chunk.first_edge < chunk.edges) *slot = *neighbor++;
      ++slot;
    });
  }
}

}  // namespace edgeloam::query
