#include "query/gpu/sample/list_cuts.h"

#include <algorithm>
#include <array>

#include "query/gpu/sample/indexed_list.h"

namespace edgeloam::query {
namespace {

// The neighbors that one request may not draw, for any batch and for its own.
class ExcludedNeighbors {
 public:
  __device__ ExcludedNeighbors(const HopView& hop, const HopRequest& request)
      : groups_{own_part(hop.excluded, request.edge_type, request.vertex),
                own_part(hop.links, request.batch * hop.route_count + request.edge_type,
                         request.vertex)} {}

  __device__ bool empty() const { return groups_[0].count == 0 && groups_[1].count == 0; }
  /// The lowest from this one on, or else kNoVertex.
  __device__ Vertex next(Vertex from) const {
    return std::min(next_in(groups_[0], from), next_in(groups_[1], from));
  }

 private:
  struct Group {
    const std::uint64_t* pairs = nullptr;
    std::uint64_t count = 0;
  };

  __device__ static Group own_part(ExclusionsView all, std::size_t group, Vertex vertex) {
    if (all.starts == nullptr) return {};
    const std::uint64_t end = all.starts[group + 1];
    const std::uint64_t first = first_not(
        all.starts[group], end, [&](std::uint64_t i) { return high_half(all.pairs[i]) < vertex; });
    if (first == end || high_half(all.pairs[first]) != vertex) return {};
    const auto is_own = [&](std::uint64_t i) { return high_half(all.pairs[i]) == vertex; };
    return {.pairs = all.pairs + first, .count = first_not(first, end, is_own) - first};
  }

  __device__ static Vertex next_in(Group group, Vertex from) {
    const std::uint64_t at = first_not(std::uint64_t{0}, group.count, [&](std::uint64_t i) {
      return low_half(group.pairs[i]) < from;
    });
    return at < group.count ? low_half(group.pairs[at]) : storage::kNoVertex;
  }

  std::array<Group, 2> groups_;
};

__device__ Span ranks_admitted(const RouteView& route, TimeWindow window) {
  const VertexTimes::View& times = route.times;
  const std::uint64_t last = VertexTimes::sortable(route.clock.limit_for(window.last));
  const std::uint32_t end =
      first_not(0U, times.count, [&](std::uint32_t i) { return times.sorted[i] <= last; });
  if (route.by_edge_time || window.first == INT64_MIN) return {.first = 0, .end = end};
  const std::uint64_t first = VertexTimes::sortable(route.clock.start_for(window.first));
  return {.first = first_not(0U, end, [&](std::uint32_t i) { return times.sorted[i] < first; }),
          .end = end};
}

__device__ ListCut cut_of(const HopView& hop, const HopRequest& request) {
  ListCut cut{};
  if (request.vertex == storage::kNoVertex) return cut;
  const RouteView& route = hop.routes[request.edge_type];
  const DeviceList list(route.lists, request.vertex);
  cut.range = route.by_edge_time ? list.within(request.window) : Span{0, list.degree()};
  if (cut.range.size() == 0) return cut;
  const bool excludes = !ExcludedNeighbors(hop, request).empty();
  if (route.times.ranks == nullptr) {
    if (excludes) cut.kind = route.is_in_time_order ? ListCut::kScanned : ListCut::kSearched;
    return cut;
  }
  cut.kind = ListCut::kScanned;
  cut.times = ranks_admitted(route, request.window);
  if (route.index.starts == nullptr || excludes || (hop.weighted && route.weighted)) return cut;

  const IndexedList indexed(route.index, request.vertex);
  cut.kind = ListCut::kIndexed;
  cut.times = indexed.span_of(cut.times);
  if (!route.by_edge_time && hop.latest && cut.times.size() > request.fanout)
    cut.times.first = cut.times.end - request.fanout;
  cut.range = {.first = indexed.count_before(cut.times, cut.range.first),
               .end = indexed.count_before(cut.times, cut.range.end)};
  return cut;
}

// Each of these returns the number of holes, and writes them unless `holes` is null.

__device__ std::uint32_t search_for_holes(const HopView& hop, const HopRequest& request,
                                          std::uint32_t* holes) {
  const DeviceList list(hop.routes[request.edge_type].lists, request.vertex);
  const ExcludedNeighbors excluded(hop, request);
  std::uint32_t count = 0;
  std::uint32_t position = 0;
  for (Vertex one = excluded.next(0); one != storage::kNoVertex; one = excluded.next(one + 1)) {
    position = list.lower_bound(one, position);
    for (; position < list.degree() && list.neighbor_at(position) == one; ++position, ++count) {
      if (holes != nullptr) holes[count] = position;
    }
  }
  return count;
}

// For all lanes of a warp.
__device__ std::uint32_t scan_for_holes(const HopView& hop, const HopRequest& request,
                                        const ListCut& cut, std::uint32_t* holes) {
  const RouteView& route = hop.routes[request.edge_type];
  const DeviceList list(route.lists, request.vertex);
  const ExcludedNeighbors excluded(hop, request);
  const auto is_hole = [&](std::uint32_t position) {
    const Vertex neighbor = list.neighbor_at(position);
    if (excluded.next(neighbor) == neighbor) return true;
    if (route.times.ranks == nullptr) return false;
    const std::uint32_t rank = route.times.ranks[neighbor];
    return rank >= cut.times.end ||
           halves(rank, position) < halves(cut.times.first, cut.first_of_tie);
  };
  const unsigned lane = threadIdx.x % 32;
  std::uint32_t count = 0;
  for (std::uint64_t first = cut.range.first; first < cut.range.end; first += 32) {
    const bool own = first + lane < cut.range.end && is_hole(first + lane);
    const std::uint32_t all = __ballot_sync(~0U, own);
    if (own && holes != nullptr) holes[count + __popc(all & ((1U << lane) - 1))] = first + lane;
    count += __popc(all);
  }
  return count;
}

// Raises the lowest time and position that the cut admits, until only the fan-out is left.
__device__ void leave_the_latest(const HopView& hop, const HopRequest& request, ListCut& cut,
                                 std::uint32_t& holes) {
  std::uint64_t low = halves(cut.times.first, 0);
  std::uint64_t high = halves(cut.times.end, 0);
  for (bool is_enough = cut.range.size() - holes <= request.fanout; !is_enough;) {
    const std::uint64_t middle = low + (high - low) / 2;
    cut.times.first = high_half(middle);
    cut.first_of_tie = low_half(middle);
    holes = scan_for_holes(hop, request, cut, nullptr);
    is_enough = cut.range.size() - holes == request.fanout;
    (cut.range.size() - holes > request.fanout ? low : high) = middle;
  }
}

// First counts the holes, and then, given memory for them, writes them.
void find_holes(HopView hop, const ListCuts& lists, CutKinds kinds) {
  const GpuContext& gpu = lists.cuts.gpu();
  ListCut* cuts = lists.cuts.data();
  std::uint64_t* starts = lists.hole_starts.data();
  std::uint32_t* holes = lists.holes.data();
  for_each(gpu, kinds.searched ? lists.cuts.size() : 0, [=] __device__(std::size_t i) {
    if (cuts[i].kind != ListCut::kSearched) return;
    if (holes == nullptr)
      starts[i] = search_for_holes(hop, hop.requests[i], nullptr);
    else
      search_for_holes(hop, hop.requests[i], holes + starts[i]);
  });
  for_each(gpu, kinds.scanned ? 32 * lists.cuts.size() : 0, [=] __device__(std::size_t thread) {
    const std::size_t i = thread / 32;
    ListCut cut = cuts[i];
    if (cut.kind != ListCut::kScanned) return;
    const HopRequest& request = hop.requests[i];
    std::uint32_t count =
        scan_for_holes(hop, request, cut, holes != nullptr ? holes + starts[i] : nullptr);
    if (holes != nullptr) return;
    const RouteView& route = hop.routes[request.edge_type];
    if (hop.latest && route.times.ranks != nullptr && !route.by_edge_time)
      leave_the_latest(hop, request, cut, count);
    __syncwarp();
    if (thread % 32 != 0) return;
    cuts[i] = cut;
    starts[i] = count;
  });
}

}  // namespace

ListCuts cut_lists(const GpuContext& gpu, HopView hop, std::size_t requests, CutKinds kinds,
                   std::uint64_t most_holes) {
  ListCuts lists{.cuts = {gpu, requests}, .hole_starts = {}, .holes = {}};
  for_each(gpu, requests, [=, cuts = lists.cuts.data()] __device__(std::size_t i) {
    cuts[i] = cut_of(hop, hop.requests[i]);
  });
  if (!kinds.searched && !kinds.scanned) return lists;
  lists.hole_starts = zeros<std::uint64_t>(gpu, requests + 1);
  find_holes(hop, lists, kinds);
  sum_before(lists.hole_starts);
  const std::uint64_t total = last_of(lists.hole_starts);
  if (total > most_holes) throw Error(ErrorCode::kOutOfMemory, "too many lists at once");
  if (total == 0) return lists;
  lists.holes = {gpu, total};
  find_holes(hop, lists, kinds);
  return lists;
}

}  // namespace edgeloam::query
