#include "query/sample/draw/list_sampler.h"

#include <algorithm>

namespace edgeloam::query {
namespace {

using storage::LiveList;

void fetch_choices(std::span<const Choice> choices, Vertex* drawn) {
  constexpr std::size_t kLookAhead = 32;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    const Choice& ahead = choices[std::min(i + kLookAhead, choices.size() - 1)];
    __builtin_prefetch(&ahead.list->live.neighbor(ahead.place));
    auto [list, place, first_draw, count] = choices[i];
    for (std::uint32_t draw = first_draw; draw < first_draw + count; ++draw, ++place.edge)
      drawn[draw] = list->live.neighbor(place);
  }
}

void prefetch_whole(const LiveList& list) {
  if (list.sealed_degree == 0) return;
  __builtin_prefetch(&list.arrays->neighbors[list.begin]);
  __builtin_prefetch(&list.arrays->neighbors[list.begin + list.sealed_degree - 1]);
}

// The slow way to a neighbor, which also checks its page.
[[gnu::noinline]] const Vertex* address_of(const LiveList& list, std::uint32_t position) {
  return &list.neighbor(list.locate(position));
}

template <bool kEdited>
void locate(std::span<const FrontierList* const> lists, const LaneDraws& lanes,
            std::uint32_t fanout, const Vertex** address) {
  for (std::size_t lane = 0; lane < lists.size(); ++lane) {
    const LiveList& live = lists[lane]->live;
    const Vertex* sealed =
        live.arrays != nullptr ? live.arrays->neighbors.from_if_checked(live.begin) : nullptr;
    const storage::StretchTable table = live.edited->table();
    for (std::uint32_t draw = 0; draw < fanout; ++draw) {
      std::uint32_t position = lanes.positions[draw][lane];
      const bool is_sealed = (!kEdited || table.to_sealed(position)) && sealed != nullptr;
      *address++ = is_sealed ? sealed + position : address_of(live, lanes.positions[draw][lane]);
    }
  }
}

// These two require lists with no edits, and ids of one word.
void locate_ids(std::span<const FrontierList* const> lists, const LaneDraws& lanes,
                std::uint32_t fanout, const std::uint32_t** address) {
  for (std::size_t lane = 0; lane < lists.size(); ++lane) {
    const LiveList& live = lists[lane]->live;
    for (std::uint32_t draw = 0; draw < fanout; ++draw)
      *address++ = &live.arrays->ids[live.begin + lanes.positions[draw][lane]];
  }
}

void copy_whole_ids(std::span<const FrontierList* const> lists, EdgeId* ids) {
  constexpr std::size_t kLookAhead = 16;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    const LiveList& ahead = lists[std::min(i + kLookAhead, lists.size() - 1)]->live;
    __builtin_prefetch(ahead.arrays->ids.from_if_checked(ahead.begin));
    const LiveList& live = lists[i]->live;
    std::ranges::copy(live.arrays->ids.slice(live.begin, live.degree), ids + lists[i]->first_draw);
  }
}

constexpr std::size_t kAddressesAhead = 64;

// Requires that many more addresses than draws.
template <class Value>
void fetch_addresses(std::span<const FrontierList* const> lists, std::uint32_t fanout,
                     const std::uint32_t* const* address, Value* into) {
  for (std::size_t i = 0; i < kAddressesAhead; ++i) __builtin_prefetch(address[i]);
  for (const FrontierList* list : lists) {
    Value* const slots = into + list->first_draw;
    for (std::uint32_t draw = 0; draw < fanout; ++draw, ++address) {
      __builtin_prefetch(address[kAddressesAhead]);
      slots[draw] = **address;
    }
  }
}

void prefetch_stretches(std::span<const FrontierList* const> lists, const LaneDraws& lanes,
                        std::uint32_t fanout) {
  for (std::size_t lane = 0; lane < lists.size(); ++lane) {
    const storage::StretchTable table = lists[lane]->live.edited->table();
    for (std::uint32_t draw = 0; draw < fanout; ++draw)
      __builtin_prefetch(&table.stretch_of(lanes.positions[draw][lane]));
  }
}

}  // namespace

void ListSampler::draw(const DrawTarget& target, const Expansion& expansion,
                       std::span<const FrontierList> lists) {
  const Selection selection = expansion.selection;
  if (selection.fanout == 0) return;
  const bool fits_lanes =
      selection.fanout <= LaneDraws::kMaxFanout || selection.fanout == Selection::kAll;
  const Route& route = *expansion.route;
  EdgeId* const ids = target.ids;
  const bool ids_are_plain = route.lists.overlay.empty() && route.columns.id_bytes == 4;
  if (!fits_lanes || target.filters(route) || (ids != nullptr && !ids_are_plain)) {
    for (std::size_t count = 0; !lists.empty(); lists = lists.subspan(count)) {
      count = EdgeSelector::lists_at_once(route, lists);
      fetch_choices(selector_.choose(target, expansion, lists.first(count)), target.drawn);
    }
    return;
  }

  // Sorted into two kinds with no branch, since which kind comes next cannot be predicted.
  const std::uint32_t longest_whole = selection.longest_whole();
  const FrontierList** next_whole = whole_.data();
  const FrontierList** next_drawn = drawn_from_.data();
  for (const FrontierList& list : lists) {
    const std::uint32_t degree = list.live.degree;
    *next_whole = *next_drawn = &list;
    next_whole += degree - 1 < longest_whole ? 1 : 0;
    next_drawn += degree > longest_whole ? 1 : 0;
  }
  const Lists whole(whole_.data(), next_whole);
  for (const FrontierList* list : whole) prefetch_whole(list->live);
  draw_in_lanes(expansion, {drawn_from_.data(), next_drawn}, target.drawn, ids);
  if (ids != nullptr) copy_whole_ids(whole, ids);
  for (const FrontierList* list : whole) {
    list->live.for_each_neighbor(
        [next = target.drawn + list->first_draw](Vertex neighbor) mutable { *next++ = neighbor; });
  }
}

void ListSampler::draw_in_lanes(const Expansion& expansion, Lists lists, Vertex* drawn,
                                EdgeId* ids) {
  if (lists.empty()) return;
  const std::uint32_t fanout = expansion.selection.fanout;
  const bool edited = !expansion.route->lists.overlay.empty() && expansion.flat == nullptr;
  const auto group_at = [&](std::size_t first) {
    return lists.subspan(first, std::min(LaneDraws::kLanes, lists.size() - first));
  };
  for (auto* addresses : {&addresses_, &id_addresses_}) {
    addresses->resize(lists.size() * fanout + kAddressesAhead);
    std::fill_n(addresses->end() - kAddressesAhead, kAddressesAhead, drawn);
  }

  // Each turn selects for one group, and locates for the one before.
  for (std::size_t first = 0, turn = 0; first < lists.size() + LaneDraws::kLanes;
       first += LaneDraws::kLanes, ++turn) {
    if (first < lists.size()) select(expansion, group_at(first), lanes_[turn % 2]);
    if (first < lists.size() && edited)
      prefetch_stretches(group_at(first), lanes_[turn % 2], fanout);
    if (first == 0) continue;
    const std::size_t earlier = first - LaneDraws::kLanes;
    (edited ? locate<true> : locate<false>)(group_at(earlier), lanes_[1 - turn % 2], fanout,
                                            &addresses_[earlier * fanout]);
    if (ids != nullptr)
      locate_ids(group_at(earlier), lanes_[1 - turn % 2], fanout, &id_addresses_[earlier * fanout]);
  }
  fetch_addresses(lists, fanout, addresses_.data(), drawn);
  if (ids != nullptr) fetch_addresses(lists, fanout, id_addresses_.data(), ids);
}

void ListSampler::select(const Expansion& expansion, Lists group, LaneDraws& lanes) {
  for (std::size_t lane = 0; lane < LaneDraws::kLanes; ++lane) {
    const FrontierList& list = *group[std::min(lane, group.size() - 1)];
    lanes.vertices[lane] = list.vertex;
    lanes.seeds[lane] = list.seed;
    lanes.degrees[lane] = list.live.degree;
  }
  if (select_in_lanes(expansion.selection, expansion.key, lanes)) return;
  for (std::size_t lane = 0; lane < group.size(); ++lane) {
    select_positions(expansion.selection, lanes.degrees[lane],
                     Draws(expansion.key, lanes.vertices[lane], lanes.seeds[lane]), taken_,
                     [&, draw = 0](std::uint32_t position) mutable {
                       lanes.positions[draw++][lane] = position;
                     });
  }
}

}  // namespace edgeloam::query
