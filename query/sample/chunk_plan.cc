#include "query/sample/chunk_plan.h"

#include <algorithm>

namespace edgeloam::query {
namespace {

// For a list that spans chunks, the host makes the draws too, to learn where each falls.
template <class Emit>
void for_each_drawn_edge(const BatchBuilder& batch, const FrontierList& list, PositionSet& taken,
                         Emit emit) {
  select_positions(batch.selection(), list.live.degree, Draws(batch.stream_key(), list.vertex),
                   taken, [&](std::uint32_t position) { emit(list.live.begin + position); });
}

class Planner {
 public:
  explicit Planner(const storage::Adjacency& adjacency) : adjacency_(adjacency) {
    for (const auto& partition : adjacency.partitions()) {
      const auto index = static_cast<std::uint32_t>(first_visit_.size());
      first_visit_.push_back(visits_.size());
      for (const storage::Chunk& chunk : partition->chunks()) {
        visits_.push_back(
            {.partition = partition.get(), .partition_index = index, .chunk = chunk, .shares = {}});
      }
    }
  }

  void add_sealed(const BatchBuilder& batch, ListShare share) {
    const FrontierList& list = batch.lists()[share.list];
    const auto add = [&](std::uint32_t edge, std::uint32_t draws) {
      auto& shares = visit_at(list, edge).shares;
      if (shares.empty() || shares.back().batch != share.batch || shares.back().list != share.list)
        shares.push_back(share);
      shares.back().draws += draws;
    };
    const storage::LiveList& live = list.live;
    if (live.partition->chunk_of(live.begin) ==
        live.partition->chunk_of(live.begin + live.degree - 1)) {
      add(live.begin, batch.selection().count(live.degree));
    } else {
      for_each_drawn_edge(batch, list, taken_, [&](std::uint32_t edge) { add(edge, 1); });
    }
  }

  void add_edited(BatchBuilder& batch, ListShare share) {
    const FrontierList& list = batch.lists()[share.list];
    const auto sealed = [&](std::uint32_t edge, std::uint32_t count) {
      for (; count > 0;
           edge += share.draws, count -= share.draws, share.chosen_draw += share.draws) {
        ChunkVisit& visit = visit_at(list, edge);
        share.chosen_edge = edge;
        share.draws = std::min(count, visit.chunk.first_edge + visit.chunk.edges - edge);
        visit.shares.push_back(share);
      }
    };
    const auto added = [&](Vertex neighbor, std::uint32_t copies) {
      std::fill_n(&batch.drawn()[list.first_draw + share.chosen_draw], copies, neighbor);
      share.chosen_draw += copies;
    };
    if (batch.selection().takes_all(list.live.degree))
      return list.live.for_each_piece(sealed, added);
    select_positions(batch.selection(), list.live.degree, Draws(batch.stream_key(), list.vertex),
                     taken_, [&](std::uint32_t position) {
                       list.live.locate({&position, 1}, [&](storage::LiveList::Place place) {
                         place.added != nullptr ? added(*place.added, 1) : sealed(place.edge, 1);
                       });
                     });
  }

  std::vector<ChunkVisit> finish() {
    std::erase_if(visits_, [](const ChunkVisit& visit) { return visit.shares.empty(); });
    return std::move(visits_);
  }

 private:
  ChunkVisit& visit_at(const FrontierList& list, std::uint32_t edge) {
    return visits_[first_visit_[adjacency_.partition_index(list.vertex)] +
                   list.live.partition->chunk_of(edge)];
  }

  const storage::Adjacency& adjacency_;
  std::vector<ChunkVisit> visits_;
  std::vector<std::size_t> first_visit_;
  PositionSet taken_;
};

}  // namespace

std::vector<ChunkVisit> plan_chunk_visits(const storage::Adjacency& adjacency,
                                          std::span<BatchBuilder> batches) {
  Planner planner(adjacency);
  for (std::uint32_t b = 0; b < batches.size(); ++b) {
    BatchBuilder& batch = batches[b];
    for (std::uint32_t l = 0; l < batch.lists().size(); ++l) {
      const storage::LiveList& live = batch.lists()[l].live;
      if (batch.selection().count(live.degree) == 0) continue;
      const ListShare share{.batch = b, .list = l, .draws = 0};
      live.edit_count == 0 ? planner.add_sealed(batch, share) : planner.add_edited(batch, share);
    }
  }
  return planner.finish();
}

void place_share(const storage::Chunk& chunk, const ListShare& share,
                 std::span<const Vertex> neighbors, BatchBuilder& batch, PositionSet& taken) {
  const FrontierList& list = batch.lists()[share.list];
  Vertex* slot = &batch.drawn()[list.first_draw];
  if (share.chosen_edge != ListShare::kNotChosen) {
    std::ranges::copy(neighbors, slot + share.chosen_draw);
  } else if (share.draws == batch.selection().count(list.live.degree)) {
    std::ranges::copy(neighbors, slot);
  } else if (batch.selection().takes_all(list.live.degree)) {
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
