// The queries that give edges of one or two vertices, or all of them.
#include <algorithm>

#include "query/point/local_points.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

// The admitted edges of a slice, by their number.
class NumberedEdges {
 public:
  NumberedEdges(PointView& view, const ListSlice& its_slice) : slice(its_slice) {
    if (!PointView::has_gaps(slice)) return;
    view.for_each(slice, [&](Vertex /*neighbor*/, storage::Place place) {
      view.grow(places_);
      places_.push_back(place);
    });
  }

  std::int64_t size() const {
    return PointView::has_gaps(slice) ? std::ssize(places_) : slice.size();
  }
  storage::Place operator[](std::int64_t number) const {
    return places_.empty() ? slice.list.locate(slice.begin + number) : places_[number];
  }

  ListSlice slice;

 private:
  std::vector<storage::Place> places_;
};

// Several lists as one: by time if they all have times, and else one after another.
class MergedLists {
 public:
  explicit MergedLists(bool reverse) : reverse_(reverse) {}

  void add(NumberedEdges edges) {
    if (edges.size() == 0) return;
    by_time_ &= edges.slice.route->edges.columns.times;
    size_ += edges.size();
    lists_.push_back({.edges = std::move(edges)});
  }
  std::int64_t size() const { return size_; }

  // Of k lists, the one whose next count / k edges end first has only edges among those passed.
  void skip(std::int64_t count) {
    while (count > 0) {
      const std::int64_t step = std::max<std::int64_t>(count / std::ssize(lists_), 1);
      List& list = earliest(step);
      const std::int64_t passed = std::min(step, list.left());
      list.done += passed;
      count -= passed;
    }
  }
  void append_next(PointView& view, EdgeList& into) {
    List& list = earliest(1);
    view.append(into, list.edges.slice, place_of(list, list.done++));
  }

 private:
  struct List {
    std::int64_t left() const { return edges.size() - done; }

    NumberedEdges edges;
    std::int64_t done = 0;
  };

  storage::Place place_of(const List& list, std::int64_t number) const {
    return list.edges[reverse_ ? list.edges.size() - 1 - number : number];
  }
  List& earliest(std::int64_t step) {
    std::erase_if(lists_, [](const List& list) { return list.left() == 0; });
    const auto key = [&](const List& list) {
      const storage::Place last = place_of(list, list.done + std::min(step, list.left()) - 1);
      return std::pair(by_time_ ? list.edges.slice.list.time(last) : 0, &list);
    };
    return *(reverse_ ? std::ranges::max_element(lists_, {}, key)
                      : std::ranges::min_element(lists_, {}, key));
  }

  bool reverse_;
  bool by_time_ = true;
  std::int64_t size_ = 0;
  std::vector<List> lists_;
};

}  // namespace

std::vector<bool> LocalPoints::has_edges(std::span<const Index> sources,
                                         std::span<const Index> targets,
                                         const QueryOptions& options) const {
  PointView view(place_, options);
  const int source_type = view.source_type();
  const int target_type = view.target_type();
  std::vector<bool> found(sources.size());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    view.find_between(view.vertex(sources[i], source_type), view.vertex(targets[i], target_type), 1,
                      [&](const ListSlice& /*slice*/, std::span<const storage::Place> places) {
                        if (!places.empty()) found[i] = true;
                      });
  }
  return found;
}

EdgeList LocalPoints::edges_between(Index source, Index target, const QueryOptions& options) const {
  PointView view(place_, options, PointView::kEdgeData);
  const Vertex from = view.vertex(source, view.source_type());
  const Vertex to = view.vertex(target, view.target_type());
  EdgeList edges;
  view.find_between(from, to, SIZE_MAX,
                    [&](const ListSlice& slice, std::span<const storage::Place> places) {
                      view.spend(places.size());
                      for (const storage::Place place : places) view.append(edges, slice, place);
                    });
  return edges;
}

EdgePage LocalPoints::edge_page(Index vertex, const PageOptions& page,
                                const QueryOptions& options) const {
  if (page.offset < 0 || page.limit < 0) {
    fail(ErrorCode::kInvalidArgument, "{} cannot be negative",
         option(page.offset < 0 ? &PageOptions::offset : &PageOptions::limit));
  }
  PointView view(place_, options, PointView::kEdgeData);
  const Vertex own = view.vertex(vertex, view.source_type());
  MergedLists lists(page.reverse);
  for (const PointRoute& route : view.forward()) {
    if (view.leads_to_wanted(route)) lists.add(NumberedEdges(view, view.slice(route, own)));
  }
  EdgePage found{.total = lists.size()};
  const std::int64_t skipped = std::min(page.offset, found.total);
  const std::int64_t count = std::min(page.limit, found.total - skipped);
  view.spend(count);
  lists.skip(skipped);
  for (std::int64_t done = 0; done < count; ++done) lists.append_next(view, found.edges);
  return found;
}

// A cursor has a vertex in its upper half, and in the lower how far its lists have been read.
EdgeRun LocalPoints::scan_own_edges(std::int64_t cursor, std::int64_t limit,
                                    const QueryOptions& options,
                                    std::vector<std::uint64_t>* cursors) const {
  if (limit < 1) fail(ErrorCode::kInvalidArgument, "the limit must be at least 1, not {}", limit);
  PointView view(place_, options, PointView::kEdgeData);
  EdgeRun run;
  const std::vector<Vertex> starts = view.graph().type_starts();
  const storage::Shard shard = view.graph().shard();
  const int only = options.source_type.empty() ? -1 : view.source_type();
  const std::uint64_t first = std::max<std::uint64_t>(static_cast<std::uint64_t>(cursor) >> 32,
                                                      only < 0 ? 0 : starts[only]);
  // A window of time may leave out edges in the middle of a slice.
  const bool one_by_one = cursors != nullptr && (options.since || options.before);
  std::uint64_t skipped = static_cast<std::uint32_t>(cursor);
  for (std::uint64_t vertex = first; vertex < (only < 0 ? starts.back() : starts[only + 1]);
       ++vertex, skipped = 0) {
    std::uint64_t done = 0;
    for (const PointRoute& route : view.forward()) {
      if (!view.leads_to_wanted(route) || !shard.owns(vertex - route.own_start)) continue;
      ListSlice slice = view.slice(route, vertex);
      const std::uint32_t passed =
          std::min<std::uint64_t>(skipped - std::min(done, skipped), slice.size());
      slice.begin += passed;
      done += passed;
      for (const std::uint32_t end = slice.end; slice.begin < end; slice.begin = slice.end) {
        const std::int64_t room = limit - std::ssize(run.edges.sources);
        if (room == 0 && done >> 32 != 0)
          fail(ErrorCode::kTooLarge, "a vertex has too many edges: scan one type at a time");
        if (room == 0) {
          run.next_cursor = static_cast<std::int64_t>(vertex << 32 | done);
          return run;
        }
        slice.end = slice.begin + std::min<std::int64_t>(one_by_one ? 1 : room, end - slice.begin);
        std::uint64_t before = vertex << 32 | done;
        done += slice.size();
        view.for_each(slice, [&](Vertex /*neighbor*/, storage::Place place) {
          view.append(run.edges, slice, place);
          if (cursors != nullptr) cursors->push_back(before++);
        });
      }
    }
    view.spend(0);
  }
  return run;
}

}  // namespace edgeloam::query
