#include "query/sample/memory_fetcher.h"

#include <algorithm>

namespace edgeloam::query {

namespace {

// A hub's search reaches more lines, but those stay cached.
void prefetch_edits(const storage::LiveList& list) {
  if (list.edits == nullptr) return;
  constexpr std::size_t kEditsPerLine = 64 / sizeof(storage::ListEdit);
  constexpr std::size_t kMostLines = 16;
  const std::size_t last = std::max(list.edit_count, 1U) - 1;
  const std::size_t step = std::max(kEditsPerLine, last / kMostLines);
  for (std::size_t edit = 0; edit < last; edit += step) __builtin_prefetch(list.edits + edit);
  __builtin_prefetch(list.edits + last);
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
    positions_.resize(selection.fanout);
    if (selected) {
      for (std::uint32_t draw = 0; draw < selection.fanout; ++draw)
        positions_[draw] = lanes_.positions[draw][lane];
    } else {
      select_positions(
          selection, list.live.degree, Draws(batch_->stream_key(), list.vertex), taken_,
          [next = positions_.data()](std::uint32_t position) mutable { *next++ = position; });
    }
    const storage::LiveList live = list.live;
    const auto add = [&](storage::LiveList::Place place) {
      __builtin_prefetch(*address++ = place.added != nullptr
                                          ? place.added
                                          : &live.partition->neighbors()[place.edge]);
    };
    if (live.edit_count != 0) {
      live.locate(positions_, add);
    } else {
      for (const std::uint32_t position : positions_)
        add({.added = nullptr, .edge = live.begin + position});
    }
  }
}

}  // namespace edgeloam::query
