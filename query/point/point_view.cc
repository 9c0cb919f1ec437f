#include "query/point/point_view.h"

#include <edgeloam/import_options.h>

#include <algorithm>
#include <ranges>

#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

using storage::EdgeArrays;

Direction direction_of(const ListRoute& route) {
  return route.is_out ? Direction::kOut : Direction::kIn;
}

// How many of the list's first edges pass the test.
template <class Test>
std::uint32_t leading_edges(const storage::LiveList& list, Test test) {
  const auto positions = std::views::iota(std::uint32_t{0}, list.degree);
  return std::ranges::partition_point(positions,
                                      [&](std::uint32_t one) { return test(list.locate(one)); }) -
         positions.begin();
}

}  // namespace

PointView::PointView(PointPlace place, const QueryOptions& options, unsigned arrays)
    : place_(place),
      options_(options),
      starts_(graph().type_starts()),
      types_(followed_edge_types(graph().schema(), options.edge_types)),
      arrays_(arrays | EdgeArrays::kNeighbors |
              (is_temporal() ? unsigned{EdgeArrays::kTimes} : 0)) {
  if (options.max_edges < 0)
    fail(ErrorCode::kInvalidArgument, "{} cannot be negative", option(&QueryOptions::max_edges));
  for (const int type : types_) {
    if (options.direction != Follow::kIn) add_route(forward_, type, Direction::kOut);
  }
  // The out-list of an undirected type has each of its edges already.
  for (const int type : types_) {
    if (options.direction == Follow::kIn ||
        (options.direction == Follow::kBoth && !graph().schema().edge_types[type].undirected))
      add_route(forward_, type, Direction::kIn);
  }
  if (!options.target_type.empty()) wanted_ = {starts_[target_type()], starts_[target_type() + 1]};
  if (is_temporal()) bound_by_time();
}

void PointView::add_route(std::vector<PointRoute>& routes, int type, Direction direction) const {
  PointRoute& route = routes.emplace_back(graph(), starts_, type, direction);
  MemoryPool& memory = place_.runtime.memory();
  // A small store fits what the pool keeps free, which spares each query its lock.
  route.is_resident = graph().sealed_bytes() <= memory.limit() / 32 ||
                      memory.admit(route.lists.sealed.pages(arrays_ | EdgeArrays::kOffsets));
}

// A sample's rule says what a time admits, and which times are plausible.
void PointView::bound_by_time() {
  if (graph().vertex_times().empty() &&
      std::ranges::none_of(types_, [&](int type) { return graph().edges(type).columns.times; })) {
    fail(ErrorCode::kInvalidArgument, "these edges have no times: import them with {}",
         option(&ImportOptions::time_column));
  }
  for (const Direction direction : {Direction::kOut, Direction::kIn}) {
    std::optional<SampleRule> rule;
    for (PointRoute& route : forward_) {
      if (direction_of(route) != direction) continue;
      if (!rule) {
        const SampleOptions sample{.fanouts = {0},
                                   .direction = direction,
                                   .before = options_.before,
                                   .since = options_.since};
        rule.emplace(graph(), sample, /*seeds_have_times=*/false);
      }
      route.head = rule->routes[route.edge_type].neighbor_bounds(rule->window());
      route.has_resident_times = route.head.times == nullptr ||
                                 place_.runtime.memory().admit({{route.head.times->pages()}});
    }
  }
}

std::span<const PointRoute> PointView::backward() {
  while (backward_.size() < forward_.size()) {
    const PointRoute& route = forward_[backward_.size()];
    add_route(backward_, route.edge_type, storage::opposite(direction_of(route)));
    backward_.back().head = route.head;
    backward_.back().has_resident_times = route.has_resident_times;
    backward_.back().is_backward = true;
  }
  return backward_;
}

int PointView::source_type() const {
  const Schema& schema = graph().schema();
  const int type = find_source_type(schema, options_);
  const auto starts_there = [&](const PointRoute& route) {
    return route.edges.own_type(direction_of(route)) == type;
  };
  if (!options_.edge_types.empty() || std::ranges::any_of(forward_, starts_there)) return type;
  for (const EdgeType& one : schema.edge_types) {
    const int own = options_.direction == Follow::kIn ? one.target_type : one.source_type;
    if (one.reverse_of < 0 || own != type) continue;
    fail(ErrorCode::kInvalidArgument,
         "only reverse relations lead that way from {}, such as {}: name them with {}, or give {}",
         quote(schema.vertex_types[type]), quote(one.relation), option(&QueryOptions::edge_types),
         option(&QueryOptions::direction, Follow::kBoth));
  }
  return type;
}

VertexList PointView::listed(std::span<const Vertex> vertices) {
  take(vertices.size() * 2 * sizeof(Index));
  VertexList list{.indices = {vertices.begin(), vertices.end()},
                  .types = std::vector<std::int64_t>(vertices.size())};
  for (std::size_t i = 0; starts_.size() > 2 && i < vertices.size(); ++i) {
    list.types[i] = std::ranges::upper_bound(starts_, vertices[i]) - starts_.begin() - 1;
    list.indices[i] -= starts_[list.types[i]];
  }
  return list;
}

void PointView::append(EdgeList& edges, const ListSlice& slice, storage::Place place) {
  const PointRoute& route = *slice.route;
  if (edges.sources.size() == edges.sources.capacity())
    detail::for_each_field<EdgeList>([&](auto field) { grow(edges.*field.kMember); });
  const Vertex own = slice.vertex - route.own_start;
  const Vertex neighbor = slice.list.neighbor(place);
  const storage::EdgeData data =
      route.edges.columns.any() ? slice.list.data(place) : storage::EdgeData{};
  edges.sources.push_back(route.is_out ? own : neighbor);
  edges.targets.push_back(route.is_out ? neighbor : own);
  edges.types.push_back(route.edge_type);
  edges.weights.push_back(data.weight);
  edges.times.push_back(data.time);
  edges.ids.push_back(static_cast<EdgeId>(data.id));
}

bool PointView::admits(const PointRoute& route, Vertex head) const {
  if (!route.has_resident_times)
    place_.runtime.memory().touch(route.head.times->pages(), kMappedPageBytes);
  return route.head.admits(head, route.head.time_of(head));
}

ListSlice PointView::slice(const PointRoute& route, Vertex vertex) {
  ListSlice slice{
      .route = &route, .vertex = vertex, .list = storage::kEmptyList, .begin = 0, .end = 0};
  const Vertex own = vertex - route.own_start;
  if (!route.has_list_of(vertex) ||
      (route.is_backward && route.head.times != nullptr && !admits(route, own)))
    return slice;
  const storage::LiveList& list = slice.list = route.lists.list(own);
  if (!route.is_resident) route.lists.sealed.touch(own, arrays_, place_.runtime.memory());
  slice.end = list.degree;
  if (!route.edges.columns.times) return slice;
  if (const std::optional<Time> since = options_.since)
    slice.begin = leading_edges(list, [&](storage::Place one) { return list.time(one) < *since; });
  if (const std::optional<Time> before = options_.before)
    slice.end = leading_edges(list, [&](storage::Place one) { return list.time(one) <= *before; });
  return slice;
}

std::span<const storage::Place> PointView::find(const ListSlice& slice, Vertex neighbor,
                                                std::size_t most) {
  const PointRoute& route = *slice.route;
  const storage::LiveList& list = slice.list;
  const Vertex wanted = neighbor - route.neighbor_start;
  found_.clear();
  spend(0);
  if (slice.size() == 0 || (has_gaps(slice) && !admits(route, wanted))) return found_;
  const bool is_sorted = !route.edges.columns.times;
  if (!is_sorted && find_in_index(slice, wanted, most)) return found_;
  if (!is_sorted) spend(slice.size());
  if (!is_sorted && !list.has_edits()) {
    const auto all = list.arrays->neighbors.slice(list.begin + slice.begin, slice.size());
    if (std::ranges::count(all, wanted) == 0) return found_;
  }
  for (std::uint32_t position = is_sorted ? list.lower_bound(wanted) : slice.begin;
       position < slice.end && found_.size() < most; ++position) {
    const storage::Place place = list.locate(position);
    if (list.neighbor(place) == wanted) {
      grow(found_);
      found_.push_back(place);
    } else if (is_sorted) {
      break;
    }
  }
  return found_;
}

NeighborIndex::Entries PointView::index_of(const ListSlice& slice) const {
  constexpr std::uint32_t kMostReadThrough = 512;
  if (slice.size() <= kMostReadThrough || slice.list.sealed_degree <= kMostReadThrough ||
      slice.list.edited->count > slice.size())
    return nullptr;
  return place_.index.of(slice.route->lists.sealed, slice.vertex - slice.route->own_start,
                         place_.runtime.memory());
}

bool PointView::is_worth_searching(const ListSlice& slice, std::uint64_t searches) const {
  constexpr std::uint64_t kEdgesPerSearch = 32;
  if (!slice.route->edges.columns.times) return searches * kEdgesPerSearch < slice.size();
  return searches * (kEdgesPerSearch + slice.list.edited->count) < slice.size() &&
         index_of(slice) != nullptr;
}

// The sealed edges come from the index, and the edits are read through beside them.
bool PointView::find_in_index(const ListSlice& slice, Vertex wanted, std::size_t most) {
  const storage::LiveList& list = slice.list;
  const NeighborIndex::Entries entries = index_of(slice);
  if (!entries) return false;
  spend(list.edited->count);
  const auto add = [&](std::uint32_t position, storage::Place place) {
    if (position < slice.begin || position >= slice.end || found_.size() == most) return;
    grow(found_);
    found_.push_back(place);
  };
  auto next = std::ranges::lower_bound(*entries, std::uint64_t{wanted} << 32);
  const auto add_sealed_before = [&](std::uint64_t end, const storage::ListEdit* last) {
    for (; next != entries->end() && *next < (std::uint64_t{wanted} << 32) + end &&
           found_.size() < most;
         ++next) {
      const auto position = static_cast<std::uint32_t>(*next);
      if (last != nullptr && position < last->next_position()) continue;  // it was removed
      add(last != nullptr ? last->to_live(position) : position,
          {.added = nullptr, .edge = list.begin + position});
    }
  };
  const storage::ListEdit* last = nullptr;
  for (const storage::ListEdit& edit : list.edited->edits()) {
    add_sealed_before(edit.position, std::exchange(last, &edit));
    if (edit.added && edit.neighbor == wanted) add(edit.live, {.added = &edit, .edge = 0});
  }
  add_sealed_before(list.sealed_degree, last);
  return true;
}

void PointView::spend(std::uint64_t edges) {
  spent_ += edges;
  if (options_.max_edges != 0 && std::cmp_greater(spent_, options_.max_edges)) {
    fail(ErrorCode::kTooLarge, "the query would read more than {} edges: ask for less, or raise {}",
         options_.max_edges, option(&QueryOptions::max_edges));
  }
  unchecked_ += edges + 16;
  if (unchecked_ < 1 << 14) return;
  unchecked_ = 0;
  check_cancelled();
}

// A small query fits what the pool keeps free.
void PointView::take(std::uint64_t bytes) {
  constexpr std::string_view kWork = "this query";
  MemoryPool& memory = place_.runtime.memory();
  taken_ += bytes;
  if (taken_ <= memory.limit() / 64 / place_.runtime.threads()) return;
  room_ ? room_->grow(kWork, taken_) : (void)(room_ = memory.reserve(kWork, {.least = taken_}));
}

}  // namespace edgeloam::query
