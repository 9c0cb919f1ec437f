#include "query/sample/draw/edge_selector.h"

#include <algorithm>

namespace edgeloam::query {

using storage::Place;

std::size_t EdgeSelector::lists_at_once(const Route& route, std::span<const FrontierList> lists) {
  std::uint64_t edges = 0;
  for (std::size_t i = 0; i < lists.size() && may_read_through(route); ++i) {
    if (route.neighbor_times != nullptr || lists[i].live.edited->rescaled)
      edges += lists[i].live.degree;
    if (edges > kEdgesAtOnce && i > 0) return i;
  }
  return lists.size();
}

std::span<const Choice> EdgeSelector::choose(const DrawTarget& target, const Expansion& expansion,
                                             std::span<const FrontierList> lists) {
  const Route& route = *expansion.route;
  check_cancelled();
  const auto candidates = finder_.find(
      target, route, lists, target.only_latest ? expansion.selection.fanout : Selection::kAll);
  choices_.clear();
  if (route.weighted) choose_by_weight(expansion, lists, candidates);
  for (std::size_t i = 0; i < lists.size(); ++i) {
    const FrontierList& list = lists[i];
    if (!route.weighted) choose_uniformly(expansion, list, candidates[i]);
    std::fill_n(target.drawn + list.first_draw, expansion.selection.count(list.live.degree),
                storage::kNoVertex);
  }
  for (std::size_t i = 0; target.ids != nullptr && i < choices_.size(); ++i) {
    constexpr std::size_t kLookAhead = 16;
    if (const Choice& ahead = choices_[std::min(i + kLookAhead, choices_.size() - 1)];
        ahead.place.added == nullptr)
      __builtin_prefetch(ahead.list->live.arrays->ids.from_if_checked(ahead.place.edge));
    auto [list, place, first_draw, count] = choices_[i];
    for (std::uint32_t draw = first_draw; draw < first_draw + count; ++draw, ++place.edge)
      target.ids[draw] = static_cast<EdgeId>(list->live.id(place));
  }
  return choices_;
}

inline void EdgeSelector::add(const FrontierList& list, Place place, std::uint32_t draw) {
  if (!choices_.empty()) {
    Choice& last = choices_.back();
    if (last.place.edge + last.count == place.edge && last.list == &list &&
        place.added == nullptr && last.place.added == nullptr) {
      ++last.count;
      return;
    }
  }
  choices_.push_back(
      {.list = &list, .place = place, .first_draw = list.first_draw + draw, .count = 1});
}

void EdgeSelector::choose_uniformly(const Expansion& expansion, const FrontierList& list,
                                    const Candidates& candidates) {
  std::uint32_t draw = 0;
  select_positions(expansion.selection, candidates.count(), draws_of(expansion, list), taken_,
                   [&](std::uint32_t index) {
                     add(list, list.live.locate(candidates.position(index)), draw++);
                   });
}

// A list's draws depend on each other, so each round makes one for every list.
void EdgeSelector::choose_by_weight(const Expansion& expansion, std::span<const FrontierList> lists,
                                    std::span<const Candidates> candidates) {
  const Selection selection = expansion.selection;
  if (weighings_.size() < lists.size()) weighings_.resize(lists.size());
  for (const FrontierList& list : lists) {
    const storage::LiveList& live = list.live;
    if (live.sealed_degree != 0)
      __builtin_prefetch(
          live.arrays->weight_sums.from_if_checked(live.begin + live.sealed_degree - 1));
  }
  going_.clear();
  for (std::size_t i = 0; i < lists.size(); ++i) {
    const FrontierList& list = lists[i];
    if (selection.count(candidates[i].count()) == 0) continue;
    Weighing& weighing = weighings_[i];
    weighing.weights.reset(list.live, candidates[i]);
    if (!selection.takes_all(candidates[i].count())) {
      weighing.list = &list;
      weighing.draws = draws_of(expansion, list);
      going_.push_back(&weighing);
      continue;
    }
    for (std::uint32_t index = 0, draw = 0; index < candidates[i].count(); ++index) {
      const std::uint32_t position = candidates[i].position(index);
      if (weighing.weights.has_weight(position)) add(list, list.live.locate(position), draw++);
    }
  }

  for (std::uint32_t draw = 0; draw < selection.fanout && !going_.empty(); ++draw) {
    std::erase_if(going_, [](const Weighing* one) { return one->weights.units_left() == 0; });
    searches_.clear();
    for (Weighing* one : going_) searches_.add(one->weights.sums(), one->weights.aim(one->draws));
    searches_.run();
    for (std::size_t i = 0; i < going_.size(); ++i)
      add(*going_[i]->list, going_[i]->weights.hit(searches_.count(i), !selection.replace), draw);
  }
  for (std::size_t i = 0; i < lists.size(); ++i) weighings_[i].weights.release();
}

}  // namespace edgeloam::query
