#include "query/sample/memory_fetcher.h"

#include <algorithm>

namespace edgeloam::query {

namespace {

// A hub's search goes on to more lines than these, but hubs' lines stay cached.
void prefetch_edits(const storage::LiveList& list) {
  if (list.edit_count == 0) return;
  for (std::uint32_t quarter = 0; quarter <= 4; ++quarter)
    __builtin_prefetch(list.edits + (list.edit_count - 1) * std::size_t{quarter} / 4);
}

}  // namespace

void MemoryFetcher::fetch(BatchBuilder& batch) {
  if (batch.drawn().empty()) return;

  batch_ = &batch;

  // Sorted into two kinds with no branch, since which kind comes next cannot be predicted.
  const Selection selection = batch.selection();
  const std::uint32_t longest_whole = selection.longest_whole();
  whole_.resize(batch.lists().size());
  drawn_from_.resize(batch.lists().size());
  const FrontierList** next_whole = whole_.data();
  const FrontierList** next_drawn = drawn_from_.data();
  for (const FrontierList& list : batch.lists()) {
    const std::uint32_t degree = list.live.degree;
    *next_whole = *next_drawn = &list;
    next_whole += degree - 1 < longest_whole ? 1 : 0;
    next_drawn += degree > longest_whole ? 1 : 0;
  }
  copy_whole({whole_.data(), next_whole});
  draw_from({drawn_from_.data(), next_drawn});
}

void MemoryFetcher::copy_whole(Lists lists) const {
  constexpr std::size_t kLookAhead = 16;
  Vertex* const drawn = batch_->drawn().data();
  for (std::size_t i = 0; i < lists.size(); ++i) {
    const storage::LiveList& ahead = lists[std::min(i + kLookAhead, lists.size() - 1)]->live;
    prefetch_edits(ahead);
    if (ahead.edit_count == 0) {
      __builtin_prefetch(&ahead.partition->neighbors()[ahead.begin]);
      __builtin_prefetch(&ahead.partition->neighbors()[ahead.begin + ahead.degree - 1]);
    }
    lists[i]->live.copy_to(drawn + lists[i]->first_draw);
  }
}

void MemoryFetcher::draw_from(Lists lists) {
  const std::uint32_t fanout = batch_->selection().fanout;
  const std::size_t group_size = fanout <= LaneDraws::kMaxFanout ? LaneDraws::kLanes : 1;
  Vertex* const drawn = batch_->drawn().data();
  for (Lists located; !lists.empty() || !located.empty();) {
    const Lists group = lists.first(std::min(group_size, lists.size()));
    for (const FrontierList* next :
         lists.subspan(group.size(), std::min(group_size, lists.size() - group.size())))
      prefetch_edits(next->live);
    if (!group.empty()) locate(group, addresses_[0]);
    const Vertex* const* address = addresses_[1].data();
    for (const FrontierList* list : located) {
      Vertex* const slots = drawn + list->first_draw;
      for (std::uint32_t draw = 0; draw < fanout; ++draw) slots[draw] = **address++;
    }
    addresses_[0].swap(addresses_[1]);
    located = group;
    lists = lists.subspan(group.size());
  }
}

void MemoryFetcher::locate(Lists group, Addresses& addresses) {
  const Selection selection = batch_->selection();
  for (std::size_t lane = 0; lane < LaneDraws::kLanes; ++lane) {
    const FrontierList& list = *group[std::min(lane, group.size() - 1)];
    lanes_.vertices[lane] = list.vertex;
    lanes_.degrees[lane] = list.live.degree;
  }
  const bool selected = selection.fanout <= LaneDraws::kMaxFanout &&
                        select_in_lanes(selection, batch_->stream_key(), lanes_);

  addresses.resize(group.size() * selection.fanout);
  const Vertex** address = addresses.data();
  for (std::size_t lane = 0; lane < group.size(); ++lane) {
    const FrontierList& list = *group[lane];
    const auto for_each_position = [&](auto emit) {
      if (!selected) {
        return select_positions(selection, list.live.degree,
                                Draws(batch_->stream_key(), list.vertex), taken_, emit);
      }
      for (std::uint32_t draw = 0; draw < selection.fanout; ++draw)
        emit(lanes_.positions[draw][lane]);
    };
    const storage::LiveList live = list.live;
    if (live.edit_count == 0) {
      for_each_position([&](std::uint32_t position) {
        __builtin_prefetch(*address++ = &live.partition->neighbors()[live.begin + position]);
      });
    } else {
      for_each_position([&](std::uint32_t position) {
        const auto [added, edge] = live.locate(position);
        __builtin_prefetch(*address++ =
                               added != nullptr ? added : &live.partition->neighbors()[edge]);
      });
    }
  }
}

}  // namespace edgeloam::query
