#include "query/gpu/sample/hop_sampler.h"

#include "query/common/weighted_draw.h"
#include "query/gpu/sample/device_list.h"

namespace edgeloam::query {
namespace {

struct HopView {
  const RouteView* routes;
  const HopRequest* requests;
  bool replace;
  bool latest;
};

// A list's earlier draws are the set that Floyd's selection needs.
class DrawnPositions {
 public:
  __device__ explicit DrawnPositions(const std::uint32_t* drawn) : drawn_(drawn) {}
  constexpr void reset(std::uint32_t /*size*/) { size_ = 0; }
  constexpr void insert(std::uint32_t /*position*/) { ++size_; }
  constexpr bool contains(std::uint32_t position) const {
    bool found = false;
    for (std::uint32_t i = 0; i < size_; ++i) found |= drawn_[i] == position;
    return found;
  }

 private:
  const std::uint32_t* drawn_;
  std::uint32_t size_ = 0;
};

// One request's candidates, and its draws among them. The rule is that of EdgeSelector.
class GpuListSampler {
 public:
  __device__ GpuListSampler(const HopView& hop, const HopRequest& request)
      : request_(request),
        route_(hop.routes[request.edge_type]),
        list_(route_.lists, route_.edits, request.vertex),
        selection_{.fanout = request.fanout, .replace = hop.replace},
        end_(list_.degree()) {
    if (!route_.by_time) return;
    end_ = first_not(0U, end_, [&](std::uint32_t position) {
      return list_.time(list_.locate(position)) <= request.window.last;
    });
    if (request.window.first != INT64_MIN) {
      first_ = first_not(0U, end_, [&](std::uint32_t position) {
        return list_.time(list_.locate(position)) < request.window.first;
      });
    }
    if (hop.latest && end_ - first_ > request.fanout) first_ = end_ - request.fanout;
  }

  __device__ std::uint32_t count() const {
    const std::uint32_t most = selection_.count(end_ - first_);
    if (!route_.weighted || most == 0) return most;
    if (selection_.replace && !selection_.takes_all(end_ - first_))
      return list_.units_before(end_) != list_.units_before(first_) ? most : 0;
    std::uint32_t found = 0;
    for (std::uint32_t position = next_with_weight(first_); position < end_ && ++found < most;)
      position = next_with_weight(position + 1);
    return found;
  }

  __device__ void draw(std::uint32_t count, std::uint32_t* positions, Gap* gaps) const {
    Draws draws(request_.key, request_.vertex, request_.seed);
    if (!route_.weighted) {
      DrawnPositions taken(positions);
      std::uint32_t* next = positions;
      select_positions(selection_, end_ - first_, draws, taken,
                       [&](std::uint32_t index) { *next++ = index; });
      for (std::uint32_t i = 0; first_ != 0 && i < count; ++i) positions[i] += first_;
    } else if (selection_.takes_all(end_ - first_)) {
      for (std::uint32_t i = 0; i < count; ++i)
        positions[i] = next_with_weight(i == 0 ? first_ : positions[i - 1] + 1);
    } else {
      draw_by_weight(draws, count, positions, gaps);
    }
  }

 private:
  __device__ std::uint32_t next_with_weight(std::uint32_t position) const {
    const std::uint64_t before = list_.units_before(position);
    return position == end_ || list_.units_before(position + 1) != before
               ? position
               : list_.with_unit(before, position, end_);
  }

  __device__ void draw_by_weight(Draws& draws, std::uint32_t count, std::uint32_t* positions,
                                 Gap* gaps) const {
    const std::uint64_t base = list_.units_before(first_);
    UnitsLeft left{.units = list_.units_before(end_) - base};
    for (std::uint32_t i = 0; i < count; ++i) {
      positions[i] = list_.with_unit(base + left.draw(draws, gaps), first_, end_);
      if (selection_.replace) continue;
      const std::uint64_t start = list_.units_before(positions[i]);
      left.remove({.start = start - base, .units = list_.units_before(positions[i] + 1) - start},
                  gaps);
    }
  }

  const HopRequest& request_;
  const RouteView& route_;
  DeviceList list_;
  Selection selection_;
  std::uint32_t first_ = 0;
  std::uint32_t end_;
};

HopView view_of(const DeviceArray<RouteView>& routes, const DeviceArray<HopRequest>& requests,
                const SampleOptions& options) {
  return {.routes = routes.data(),
          .requests = requests.data(),
          .replace = options.replace,
          .latest = options.latest};
}

// A thread for each list selects. A thread for each draw then fetches it, so that the random reads
// all overlap.
HopDraws draw_lists(HopView hop, Keys list_starts, std::uint64_t total,
                    const SampleOptions& options) {
  const GpuContext& gpu = list_starts.gpu();
  const std::size_t count = list_starts.size() - 1;
  const std::uint64_t* starts = list_starts.data();
  HopDraws drawn;
  drawn.starts = std::move(list_starts);
  drawn.requests = {gpu, total};
  drawn.neighbors = {gpu, total};
  drawn.ids = {gpu, options.edge_ids ? total : 0};
  const DeviceArray<Gap> all_gaps(gpu, options.weighted && !options.replace ? total : 0);
  std::uint32_t* positions = drawn.neighbors.data();
  std::uint32_t* requests = drawn.requests.data();
  for_each(gpu, count, [=, gaps = all_gaps.data()] __device__(std::size_t i) {
    const std::uint64_t first = starts[i];
    const auto draws = static_cast<std::uint32_t>(starts[i + 1] - first);
    if (draws == 0) return;
    GpuListSampler(hop, hop.requests[i]).draw(draws, positions + first, gaps + first);
    for (std::uint32_t draw = 0; draw < draws; ++draw) requests[first + draw] = i;
  });
  for_each(gpu, total, [=, ids = drawn.ids.data()] __device__(std::size_t draw) {
    const HopRequest& request = hop.requests[requests[draw]];
    const RouteView& route = hop.routes[request.edge_type];
    const DeviceList list(route.lists, route.edits, request.vertex);
    const storage::Place place = list.locate(positions[draw]);
    positions[draw] = list.neighbor(place);
    if (ids != nullptr) ids[draw] = static_cast<EdgeId>(list.id(place));
  });
  return drawn;
}

}  // namespace

HopSampler::HopSampler(PartitionCache& cache, const storage::Graph& graph, const SampleRule& rule,
                       VertexRange range)
    : rule_(&rule) {
  std::vector<RouteView> routes(rule.routes.size());
  for (const Route& route : rule.routes) {
    if (!route.draws()) continue;
    const PlacedLists::Request request{.graph = graph,
                                       .edge_type = route.edge_type,
                                       .direction = rule.options.direction,
                                       .range = range,
                                       .arrays = route.arrays & ~storage::EdgeArrays::kWeights};
    edits_.push_back(cache.derived<DeviceEdits>(
        key_for(Derived::kEdits, &graph, route.edge_type, request.direction, range.first, range.end,
                route.weighted),
        graph.weak_from_this(), [&] { return upload_edits(cache, request); }));
    routes[route.edge_type] = {.lists = lists_.emplace_back(cache, request, Overflow::kHost).view(),
                               .edits = edits_.back()->view(),
                               .weighted = route.weighted,
                               .by_time = route.by_edge_time};
  }
  routes_ = {cache.gpu, routes};
}

Keys HopSampler::count(const DeviceArray<HopRequest>& requests) const {
  Keys starts(gpu(), requests.size() + 1);
  for_each(gpu(), starts.size(),
           [hop = view_of(routes_, requests, rule_->options), size = requests.size(),
            out = starts.data()] __device__(std::size_t i) {
             out[i] = i < size && hop.requests[i].vertex != storage::kNoVertex
                          ? GpuListSampler(hop, hop.requests[i]).count()
                          : 0;
           });
  sum_before(starts);
  return starts;
}

HopDraws HopSampler::draw(const DeviceArray<HopRequest>& requests, Keys starts,
                          std::uint64_t total) const {
  return draw_lists(view_of(routes_, requests, rule_->options), std::move(starts), total,
                    rule_->options);
}

}  // namespace edgeloam::query
