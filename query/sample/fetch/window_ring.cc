#include "query/sample/fetch/window_ring.h"

#include <algorithm>
#include <numeric>

namespace edgeloam::query {

WindowRing::WindowRing(const SampleRule& rule, std::uint64_t window_bytes) : first_windows_{0} {
  for (const Route& route : rule.routes) {
    std::vector<Vertex> ends;
    for (const storage::Window& window :
         route.draws() ? storage::cut_windows(route.lists.sealed, route.arrays, window_bytes)
                       : std::vector<storage::Window>(1)) {
      windows_.push_back(window);
      routes_.push_back(&route);
      ends.push_back(window.end_vertex);
    }

    // Vertices that are newer than the partitions go with the last window.
    windows_by_vertex_.emplace_back(std::move(ends));
    first_windows_.push_back(windows_.size());
  }
}

ListsByWindow WindowRing::group(const BatchBuilder& batch,
                                std::pmr::memory_resource* memory) const {
  ListsByWindow grouped{.numbers = ScratchVector<std::uint32_t>({memory}),
                        .starts = std::vector<std::uint32_t>(size() + 2)};
  const auto for_each_list = [&](auto visit) {
    for (const Expansion& expansion : batch.expansions()) {
      const std::size_t first = first_windows_[expansion.route->edge_type];
      const RangeIndex& windows = windows_by_vertex_[expansion.route->edge_type];
      for (std::uint32_t list = expansion.first_list; list < expansion.end_list; ++list) {
        if (batch.most_draws(list) == 0) continue;
        const Vertex vertex = batch.vertex_of(expansion, list);
        visit(first + (vertex < windows.end() ? windows.range_of(vertex) : windows.size() - 1),
              list);
      }
    }
  };
  for_each_list([&](std::size_t window, std::uint32_t /*list*/) { ++grouped.starts[window + 2]; });
  std::partial_sum(grouped.starts.begin(), grouped.starts.end(), grouped.starts.begin());
  grouped.numbers.resize(grouped.starts.back());
  for_each_list([&](std::size_t window, std::uint32_t list) {
    grouped.numbers[grouped.starts[window + 1]++] = list;
  });
  return grouped;
}

void want_draws(const Expansion& expansion, const FrontierList& list, bool is_filtered,
                PositionSet& taken, storage::WindowBuffer& buffer) {
  const storage::LiveList& live = list.live;
  if (!storage::WindowBuffer::is_sparse(live.degree, expansion.selection.fanout) || is_filtered)
    return buffer.want(live.begin, live.sealed_degree);
  select_positions(expansion.selection, live.degree, draws_of(expansion, list), taken,
                   [&](std::uint32_t position) {
                     if (const storage::Place place = live.locate(position); place.added == nullptr)
                       buffer.want(place.edge, 1);
                   });
}

template <class Visit>
void WindowVisitor::for_each_block(const Share& share, Visit visit) {
  const Expansion& expansion =
      *std::ranges::find(share.batch->expansions(), route_, &Expansion::route);
  for (std::size_t first = 0; first < share.lists.size(); first += lists_.size()) {
    const auto lists = std::span(lists_).first(std::min(lists_.size(), share.lists.size() - first));
    share.batch->find_lists(expansion, share.lists.subspan(first, lists.size()), lists);
    visit(expansion, lists);
  }
}

void WindowVisitor::plan(const storage::Window& window, const Route& route,
                         std::span<const Share> shares, storage::HotPages* hot) {
  route_ = &route;
  buffer_.open(window, route.arrays);
  std::size_t lists = 0;
  for (const Share& share : shares) lists += share.lists.size();

  // With so many lists, nearly every page is wanted or lies in a gap that is read anyway.
  const bool is_dense = lists >= buffer_.page_count();
  hot_ = lists * 16 < buffer_.page_count() || buffer_.page_count() < 64 ? hot : nullptr;
  if (is_dense) return buffer_.want_all();
  for (const Share& share : shares) {
    for_each_block(share, [&](const Expansion& expansion, std::span<FrontierList> block) {
      const bool is_filtered = share.batch->is_filtered(route);
      for (const FrontierList& list : block)
        want_draws(expansion, list, is_filtered, taken_, buffer_);
    });
  }
}

void WindowVisitor::draw(std::span<const Share> shares) {
  buffer_.check(hot_);
  for (const Share& share : shares) {
    for_each_block(share, [&](const Expansion& expansion, std::span<FrontierList> block) {
      for (FrontierList& list : block)
        list.live.arrays = list.live.sealed_degree != 0 ? &buffer_.arrays() : nullptr;
      sampler_.draw(share.batch->target(*route_), expansion, block);
    });
  }
}

}  // namespace edgeloam::query
