#include "query/sample/draw/candidates.h"

#include <algorithm>
#include <utility>

#include "storage/graph/time_text.h"
#include "storage/graph/values.h"

namespace edgeloam::query {

using storage::LiveList;

std::span<const Candidates> CandidateFinder::find(const Admitted& admitted, const Route& route,
                                                  std::span<const FrontierList> lists,
                                                  std::uint32_t latest) {
  for (Candidates& old : std::span(candidates_).first(std::exchange(used_, lists.size())))
    clear_and_trim(old.holes);
  if (candidates_.size() < lists.size()) candidates_.resize(lists.size());
  for (std::size_t i = 0; i < lists.size(); ++i) {
    candidates_[i].first = 0;
    candidates_[i].end = lists[i].live.degree;
  }
  if (route.by_edge_time) cut_at_times(admitted, lists);

  const std::span<const Exclusion> links = admitted.links_excluded;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    Candidates& own = candidates_[i];
    if (!route.excluded.empty()) exclude(route, route.excluded, lists[i], own);
    if (!links.empty()) exclude(route, links, lists[i], own);
    if (route.neighbor_times != nullptr) {
      filter_by_neighbor_time(route, lists[i].live, admitted.window(lists[i].seed), latest, own);
    } else if (route.by_edge_time && own.count() > latest) {
      own.first = latest == 0 ? own.end : own.position(own.count() - latest);
      own.holes.erase(own.holes.begin(), std::ranges::lower_bound(own.holes, own.first));
    }
  }
  return std::span(candidates_).first(lists.size());
}

void CandidateFinder::cut_at_times(const Admitted& admitted, std::span<const FrontierList> lists) {
  // Sets that end of each list's candidates to the number of its edges up to limit_of(the list).
  const auto cut = [&](std::uint32_t Candidates::* end, auto limit_of) {
    searches_.clear();
    for (const FrontierList& list : lists) {
      const LiveList& live = list.live;
      searches_.add(live.sealed_degree != 0
                        ? live.arrays->times.slice(live.begin, live.sealed_degree)
                        : std::span<const Time>(),
                    limit_of(list));
    }
    searches_.run();
    for (std::size_t i = 0; i < lists.size(); ++i) {
      const LiveList& live = lists[i].live;
      const std::uint32_t sealed = searches_.count(i);
      const storage::ListEdit* edit = live.last_edit([&](const storage::ListEdit& one) {
        return one.added ? live.edited->data(one).edge.time <= limit_of(lists[i])
                         : one.position < sealed;
      });
      candidates_[i].*end = edit != nullptr ? edit->to_live(sealed) : sealed;
    }
  };
  cut(&Candidates::end, [&](const FrontierList& list) { return admitted.window(list.seed).last; });
  if (!admitted.has_window_starts) return;
  const auto start_of = [&](const FrontierList& list) { return admitted.window(list.seed).first; };
  cut(&Candidates::first,
      [&](const FrontierList& list) { return std::max(start_of(list), INT64_MIN + 1) - 1; });
  for (std::size_t i = 0; i < lists.size(); ++i) {
    Candidates& own = candidates_[i];
    own.first = start_of(lists[i]) == INT64_MIN ? 0 : std::min(own.first, own.end);
  }
}

void CandidateFinder::exclude(const Route& route, std::span<const Exclusion> all,
                              const FrontierList& list, Candidates& candidates) {
  const auto own = std::ranges::equal_range(all, list.vertex, {}, &Exclusion::first);
  if (own.empty()) return;
  const LiveList& live = list.live;
  std::vector<std::uint32_t>& holes = candidates.holes;
  if (route.columns.times) {
    std::uint32_t position = 0;
    live.for_each_neighbor([&](Vertex neighbor) {
      if (position >= candidates.first && position < candidates.end &&
          std::ranges::binary_search(own, neighbor, {}, &Exclusion::second))
        holes.push_back(position);
      ++position;
    });
  } else {
    for (const auto& [vertex, neighbor] : own) {
      for (std::uint32_t position = live.lower_bound(neighbor);
           position < live.degree && live.neighbor(live.locate(position)) == neighbor; ++position)
        holes.push_back(position);
    }
  }
  std::ranges::sort(holes);
  holes.erase(std::ranges::unique(holes).begin(), holes.end());
}

// A list is not in the order of its neighbors' times, so it is read through.
void CandidateFinder::filter_by_neighbor_time(const Route& route, const LiveList& list,
                                              TimeWindow window, std::uint32_t latest,
                                              Candidates& candidates) {
  std::vector<std::uint32_t>& holes = candidates.holes;
  const VertexBounds bounds = route.neighbor_bounds(window);
  const std::ptrdiff_t excluded = std::ssize(holes);
  admitted_.clear();
  std::uint32_t position = 0;
  list.for_each_neighbor([&](Vertex neighbor) {
    if (position >= candidates.end) return;
    if (position < candidates.first) return (void)++position;
    const storage::Number time = bounds.time_of(neighbor);
    if (!std::binary_search(holes.begin(), holes.begin() + excluded, position)) {
      bounds.admits(neighbor, time)
          ? (void)admitted_.emplace_back(route.by_edge_time ? 0 : static_cast<Time>(time), position)
          : holes.push_back(position);
    }
    ++position;
  });
  if (admitted_.size() > latest) {
    const auto first_kept = admitted_.end() - latest;
    std::ranges::nth_element(admitted_, first_kept);
    for (auto early = admitted_.begin(); early != first_kept; ++early)
      holes.push_back(early->second);
  }
  if (!std::ranges::is_sorted(holes)) std::ranges::sort(holes);
}

}  // namespace edgeloam::query
