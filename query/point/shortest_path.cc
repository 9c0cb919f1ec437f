// Searches from both ends, and always goes on from the one that has less to do.
#include <algorithm>
#include <array>
#include <cmath>

#include "query/point/local_points.h"
#include "query/point/vertex_map.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

using storage::kNoVertex;

// Each side knows the way back from the vertex at which they met.
template <class Side>
std::vector<Vertex> joined_at(Vertex middle, std::array<Side, 2>& sides) {
  std::vector<Vertex> path;
  for (Vertex one = middle; one != kNoVertex; one = sides[0].parent_of(one)) path.push_back(one);
  std::ranges::reverse(path);
  for (Vertex one = middle; one != kNoVertex && (one = sides[1].parent_of(one)) != kNoVertex;)
    path.push_back(one);
  return path;
}

struct HopSide {
  HopSide(PointView& view, std::span<const PointRoute> its_routes, Vertex start)
      : routes(its_routes), parents(view), level{start} {
    parents.insert(start).first = kNoVertex;
  }

  Vertex parent_of(Vertex vertex) { return *parents.find(vertex); }
  // Counts the level's edges, but only until they are more than that.
  std::uint64_t edges_up_to(PointView& view, std::uint64_t most) {
    while (counted < level.size() && edges <= most)
      edges += 1 + view.degree(routes, level[counted++]);
    return edges;
  }

  std::span<const PointRoute> routes;
  VertexMap<Vertex> parents;
  std::vector<Vertex> level;
  std::vector<Vertex> next;
  std::vector<std::pair<Vertex, Vertex>> met;  // the level's neighbors, each with its parent
  std::size_t counted = 0;
  std::uint64_t edges = 0;
};

// Takes one more hop on that side. Returns a vertex that both have reached, if any.
Vertex take_hop(PointView& view, HopSide& side, HopSide& other) {
  constexpr std::size_t kMostWaiting = 1 << 14;
  std::vector<Vertex>& next = side.next;
  next.clear();
  const auto enter_met = [&] {
    view.grow(next, side.met.size());
    side.parents.make_room(side.met.size());
    for (const auto& [vertex, from] : side.met) {
      const auto [parent, is_new] = side.parents.insert(vertex);
      if (!is_new) continue;
      parent = from;
      next.push_back(vertex);
    }
    side.met.clear();
  };
  // A look is far cheaper than an entry, and most searches end early in their largest level.
  Vertex middle = kNoVertex;
  for (const Vertex vertex : side.level) {
    view.for_each(side.routes, vertex, [&](Vertex neighbor, const ListSlice&, storage::Place) {
      if (middle != kNoVertex) return;
      if (other.parents.find(neighbor) != nullptr) {
        middle = neighbor;
        side.met.clear();
      }
      if (side.met.size() == kMostWaiting) enter_met();
      view.grow(side.met);
      side.met.emplace_back(neighbor, vertex);
    });
    if (middle != kNoVertex) break;
  }
  enter_met();
  side.level.swap(next);
  side.counted = side.edges = 0;
  return middle;
}

std::vector<Vertex> fewest_hops(PointView& view, Vertex source, Vertex target, std::int64_t most) {
  std::array sides{HopSide(view, view.forward(), source), HopSide(view, view.backward(), target)};
  Vertex middle = source == target ? source : kNoVertex;
  for (std::int64_t hops = 0; middle == kNoVertex && hops < most; ++hops) {
    if (sides[0].level.empty() || sides[1].level.empty()) break;
    const std::size_t shorter = sides[1].level.size() < sides[0].level.size() ? 1 : 0;
    const std::uint64_t edges = sides[shorter].edges_up_to(view, UINT64_MAX);
    const std::size_t own =
        sides[1 - shorter].edges_up_to(view, edges) < edges ? 1 - shorter : shorter;
    middle = take_hop(view, sides[own], sides[1 - own]);
  }
  return joined_at(middle, sides);
}

struct WeightSide {
  struct Reached {
    Vertex parent = kNoVertex;
    double distance = 0;
  };

  WeightSide(PointView& view, std::span<const PointRoute> its_routes, Vertex start)
      : routes(its_routes), reached(view), heap{{0, start}} {
    reached.insert(start);
  }
  Vertex parent_of(Vertex vertex) { return reached.find(vertex)->parent; }

  std::span<const PointRoute> routes;
  VertexMap<Reached> reached;
  std::vector<std::pair<double, Vertex>> heap;  // the nearest first
  std::uint64_t edges = 0;                      // that it has read
};

std::vector<Vertex> least_weight(PointView& view, Vertex source, Vertex target) {
  std::array sides{WeightSide(view, view.forward(), source),
                   WeightSide(view, view.backward(), target)};
  Vertex middle = source == target ? source : kNoVertex;
  double best = source == target ? 0 : INFINITY;
  while (!sides[0].heap.empty() && !sides[1].heap.empty() &&
         sides[0].heap[0].first + sides[1].heap[0].first < best) {
    WeightSide& side = sides[sides[1].edges < sides[0].edges ? 1 : 0];
    WeightSide& other = sides[&side == sides.data() ? 1 : 0];
    std::ranges::pop_heap(side.heap, std::greater());
    const double own = side.heap.back().first;
    const Vertex vertex = side.heap.back().second;
    side.heap.pop_back();
    if (own > side.reached.find(vertex)->distance) continue;
    const std::uint64_t degree = view.degree(side.routes, vertex);
    side.edges += degree + 1;
    side.reached.make_room(degree);
    view.grow(side.heap, degree);
    view.for_each(side.routes, vertex,
                  [&](Vertex to, const ListSlice& slice, storage::Place place) {
                    const double distance = own + PointView::weight(slice, place);
                    if (distance >= best) return;
                    const auto [known, is_new] = side.reached.insert(to);
                    if (!is_new && known.distance <= distance) return;
                    known = {.parent = vertex, .distance = distance};
                    side.heap.emplace_back(distance, to);
                    std::ranges::push_heap(side.heap, std::greater());
                    const WeightSide::Reached* rest = other.reached.find(to);
                    if (rest == nullptr || distance + rest->distance >= best) return;
                    best = distance + rest->distance;
                    middle = to;
                  });
  }
  return joined_at(middle, sides);
}

// The first edge from one to the other, or the lightest.
void append_step(PointView& view, Vertex from, Vertex to, bool weighted, ShortestPath& path) {
  std::optional<std::pair<ListSlice, storage::Place>> best;
  view.find_between(from, to, weighted ? SIZE_MAX : 1, [&](const ListSlice& slice, auto places) {
    for (const storage::Place place : places) {
      if (!best || (weighted &&
                    PointView::weight(slice, place) < PointView::weight(best->first, best->second)))
        best = {slice, place};
    }
  });
  if (!best) fail(ErrorCode::kCorruption, "an edge is stored in only one of its two lists");
  view.append(path.edges, best->first, best->second);
  path.length += weighted ? path.edges.weights.back() : 1;
}

}  // namespace

std::optional<ShortestPath> LocalPoints::shortest_path(Index source, Index target,
                                                       const PathOptions& path,
                                                       const QueryOptions& options) const {
  if (path.max_hops && path.weighted) {
    fail(ErrorCode::kInvalidArgument, "give {} or {}, not both", option(&PathOptions::max_hops),
         option(&PathOptions::weighted));
  }
  if (path.max_hops.value_or(0) < 0)
    fail(ErrorCode::kInvalidArgument, "{} cannot be negative", option(&PathOptions::max_hops));
  PointView view(place_, options, PointView::kEdgeData);
  if (path.weighted) require_weights(view.graph().schema(), view.edge_types());
  const Vertex from = view.vertex(source, view.source_type());
  const Vertex to = view.vertex(target, view.target_type());
  const std::vector<Vertex> vertices =
      path.weighted ? least_weight(view, from, to)
                    : fewest_hops(view, from, to, path.max_hops.value_or(INT64_MAX));
  if (vertices.empty()) return std::nullopt;
  ShortestPath found{.vertices = view.listed(vertices)};
  for (std::size_t i = 1; i < vertices.size(); ++i)
    append_step(view, vertices[i - 1], vertices[i], path.weighted, found);
  return found;
}

}  // namespace edgeloam::query
