// The queries that work on sets of vertices.
#include <algorithm>

#include "query/point/local_points.h"
#include "query/point/vertex_map.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

// A hash table while it holds few, and then a bit for each vertex.
class MetVertices {
 public:
  explicit MetVertices(PointView& view) : view_(view), few_(view) {}
  MetVertices(PointView& view, std::span<const Vertex> vertices) : MetVertices(view) {
    make_room(vertices.size());
    for (const Vertex vertex : vertices) insert(vertex);
  }

  // Must come before that many calls of insert().
  void make_room(std::uint64_t more) {
    if (!bits_.empty()) return;
    if (few_.size() + more < view_.size() / 1024) return few_.make_room(more);
    view_.take(view_.size() / 8);
    bits_.resize(view_.size() / 64 + 1);
    for (const auto& slot : few_.slots()) {
      if (slot.vertex != storage::kNoVertex) insert(slot.vertex);
    }
  }
  // Says whether it is new.
  bool insert(Vertex vertex) {
    if (bits_.empty()) return few_.insert(vertex).second;
    const std::uint64_t word = bits_[vertex / 64];
    bits_[vertex / 64] = word | std::uint64_t{1} << vertex % 64;
    return (word >> vertex % 64 & 1) == 0;
  }
  bool contains(Vertex vertex) {
    return bits_.empty() ? few_.find(vertex) != nullptr
                         : (bits_[vertex / 64] >> vertex % 64 & 1) != 0;
  }

 private:
  PointView& view_;
  VertexMap<bool> few_;
  std::vector<std::uint64_t> bits_;
};

void sort_distinct(std::vector<Vertex>& vertices) {
  sort_quickly(vertices);
  vertices.erase(std::ranges::unique(vertices).begin(), vertices.end());
}

std::vector<Vertex> distinct_neighbors(PointView& view, Vertex vertex) {
  std::vector<Vertex> found;
  view.grow(found, view.degree(view.forward(), vertex));
  view.for_each(view.forward(), vertex, [&](Vertex neighbor, const ListSlice&, storage::Place) {
    found.push_back(neighbor);
  });
  sort_distinct(found);
  return found;
}

// Those of the sorted vertices that the route can lead to.
std::span<const Vertex> within_reach(const PointView& view, const PointRoute& route,
                                     std::span<const Vertex> vertices) {
  const int type = route.edges.neighbor_type(route.is_out ? Direction::kOut : Direction::kIn);
  const Vertex end = route.neighbor_start + view.graph().vertices(type).index_count;
  return {std::ranges::lower_bound(vertices, route.neighbor_start),
          std::ranges::lower_bound(vertices, end)};
}

}  // namespace

VertexList LocalPoints::common_neighbors(Index one, Index other,
                                         const QueryOptions& options) const {
  PointView view(place_, options);
  Vertex few = view.vertex(one, view.source_type());
  const bool is_named = !options.target_type.empty();
  Vertex many = view.vertex(other, is_named ? view.target_type() : view.source_type());
  if (view.degree(view.forward(), many) < view.degree(view.forward(), few)) std::swap(few, many);
  const std::vector<Vertex> near = distinct_neighbors(view, few);
  std::vector<Vertex> common;
  MetVertices is_near(view, near);
  const auto add = [&](Vertex vertex) {
    view.grow(common);
    common.push_back(vertex);
  };
  for (const PointRoute& route : view.forward()) {
    const ListSlice slice = view.slice(route, many);
    const std::span<const Vertex> wanted = within_reach(view, route, near);
    if (view.is_worth_searching(slice, wanted.size())) {
      for (const Vertex vertex : wanted) {
        if (!view.find(slice, vertex, 1).empty()) add(vertex);
      }
    } else {
      view.for_each(slice, [&](Vertex neighbor, storage::Place /*place*/) {
        if (is_near.contains(neighbor)) add(neighbor);
      });
    }
  }
  sort_distinct(common);
  return view.listed(common);
}

Neighborhood LocalPoints::within_hops(std::span<const Index> sources, int hops,
                                      const QueryOptions& options) const {
  if (hops < 0) fail(ErrorCode::kInvalidArgument, "the number of hops cannot be negative");
  PointView view(place_, options);
  const int type = view.source_type();
  MetVertices met(view);
  std::vector<Vertex> found;
  met.make_room(sources.size());
  view.grow(found, sources.size());
  for (const Index source : sources) {
    if (const Vertex vertex = view.vertex(source, type); met.insert(vertex))
      found.push_back(vertex);
  }
  std::vector<std::size_t> starts{0};  // of each hop
  for (; starts.back() < found.size();) {
    const std::size_t first = starts.back();
    const std::size_t end = found.size();
    sort_quickly(std::span(found).subspan(first));
    view.grow(starts);
    starts.push_back(end);
    for (std::size_t i = first; i < end && std::ssize(starts) - 1 <= hops; ++i) {
      for (const PointRoute& route : view.forward()) {
        const ListSlice slice = view.slice(route, found[i]);
        std::size_t count = found.size();
        const std::size_t most = std::min<std::size_t>(slice.size(), view.size() - count) + 1;
        met.make_room(most);
        view.grow(found, most);
        found.resize(count + most);
        view.for_each(slice, [&, into = found.data()](Vertex neighbor, storage::Place /*place*/) {
          into[count] = neighbor;
          count += met.insert(neighbor) ? 1 : 0;
        });
        found.resize(count);
      }
    }
  }
  Neighborhood near;
  view.grow(near.hops, found.size());
  for (std::int64_t hop = 0; hop + 1 < std::ssize(starts); ++hop)
    near.hops.resize(starts[hop + 1], hop);
  if (!options.target_type.empty()) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      near.hops[kept] = near.hops[i];
      found[kept] = found[i];
      kept += view.is_wanted(found[i]) ? 1 : 0;
    }
    found.resize(kept);
    near.hops.resize(kept);
  }
  near.vertices = view.listed(found);
  return near;
}

EdgeList LocalPoints::subgraph(const VertexList& vertices, const QueryOptions& options) const {
  if (!vertices.types.empty() && vertices.types.size() != vertices.indices.size()) {
    fail(ErrorCode::kInvalidArgument, "there are {} vertices and {} types", vertices.indices.size(),
         vertices.types.size());
  }
  if (!options.target_type.empty())
    fail(ErrorCode::kInvalidArgument, "a subgraph takes no {}", option(&QueryOptions::target_type));
  QueryOptions outward = options;
  outward.direction = Follow::kOut;
  PointView view(place_, outward, PointView::kEdgeData);
  std::vector<Vertex> members;
  view.grow(members, vertices.indices.size());
  const int usual = vertices.types.empty() && !vertices.indices.empty()
                        ? find_source_type(view.graph().schema(), outward)
                        : 0;
  for (std::size_t i = 0; i < vertices.indices.size(); ++i) {
    const std::int64_t type = vertices.types.empty() ? usual : vertices.types[i];
    if (type < 0 || type >= std::ssize(view.graph().vertex_sets()))
      fail(ErrorCode::kNotFound, "the graph has no vertex type with the number {}", type);
    members.push_back(view.vertex(vertices.indices[i], static_cast<int>(type)));
  }
  sort_distinct(members);
  MetVertices is_member(view, members);

  EdgeList edges;
  std::vector<storage::Place> places;
  for (const Vertex member : members) {
    for (const PointRoute& route : view.forward()) {
      const ListSlice slice = view.slice(route, member);
      const std::span<const Vertex> targets = within_reach(view, route, members);
      if (!view.is_worth_searching(slice, targets.size())) {
        view.for_each(slice, [&](Vertex neighbor, storage::Place place) {
          if (is_member.contains(neighbor)) view.append(edges, slice, place);
        });
        continue;
      }
      places.clear();
      for (const Vertex target : targets) {
        const std::span<const storage::Place> own = view.find(slice, target);
        view.spend(own.size());
        view.grow(places, own.size());
        places.insert(places.end(), own.begin(), own.end());
      }
      if (route.edges.columns.times)  // as reading the list through gives them
        std::ranges::stable_sort(places, {}, [&](auto one) { return slice.list.time(one); });
      for (const storage::Place place : places) view.append(edges, slice, place);
    }
  }
  return edges;
}

}  // namespace edgeloam::query
