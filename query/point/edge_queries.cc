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

  const ListSlice slice;

 private:
  std::vector<storage::Place> places_;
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
  const std::span<const PointRoute> routes = view.forward();
  EdgePage found;
  for (std::size_t i = 0; i < routes.size(); ++i) {
    const NumberedEdges edges(view,
                              view.slice(routes[page.reverse ? routes.size() - 1 - i : i], own));
    const std::int64_t first = std::clamp<std::int64_t>(page.offset - found.total, 0, edges.size());
    const std::int64_t count =
        std::min(edges.size() - first, page.limit - std::ssize(found.edges.sources));
    view.spend(count);
    for (std::int64_t at = first; at < first + count; ++at)
      view.append(found.edges, edges.slice, edges[page.reverse ? edges.size() - 1 - at : at]);
    found.total += edges.size();
  }
  return found;
}

// A cursor has a vertex in its upper half, and in the lower how far its lists have been read.
EdgeRun LocalPoints::scan_edges(std::int64_t cursor, std::int64_t limit,
                                const QueryOptions& options) const {
  if (limit < 1) fail(ErrorCode::kInvalidArgument, "the limit must be at least 1, not {}", limit);
  PointView view(place_, options, PointView::kEdgeData);
  EdgeRun run;
  std::uint64_t skipped = static_cast<std::uint32_t>(cursor);
  for (std::uint64_t vertex = static_cast<std::uint64_t>(cursor) >> 32; vertex < view.size();
       ++vertex, skipped = 0) {
    std::uint64_t done = 0;
    for (const PointRoute& route : view.forward()) {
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
        slice.end = slice.begin + std::min<std::int64_t>(room, end - slice.begin);
        done += slice.size();
        view.for_each(slice, [&](Vertex /*neighbor*/, storage::Place place) {
          view.append(run.edges, slice, place);
        });
      }
    }
    view.spend(0);
  }
  return run;
}

}  // namespace edgeloam::query
