#pragma once

#include <edgeloam/point_queries.h>

#include <span>
#include <vector>

#include "query/point/neighbor_index.h"
#include "query/sample/job/sample_rule.h"
#include "query/traverse/routes.h"

namespace edgeloam::query {

/// What point queries run on.
struct PointPlace {
  const storage::Graph& graph;
  const Runtime& runtime;
  NeighborIndex& index;
};

struct PointRoute : ListRoute {
  using ListRoute::ListRoute;

  /// Of the vertex that the query's direction leads to, if its time counts. A backward route starts
  /// at that one.
  VertexBounds head{};
  bool is_backward = false;
  bool is_resident = true;         ///< Whether the budget has room for all of its lists.
  bool has_resident_times = true;  ///< The same for the times of `head`.
};

/// The stretch of a list that the query's times admit.
struct ListSlice {
  std::uint32_t size() const { return end - begin; }

  const PointRoute* route;
  Vertex vertex;  ///< In the range of all types.
  storage::LiveList list;
  std::uint32_t begin;
  std::uint32_t end;
};

/// The edges that one point query sees, and what it may spend. Its vertices are in the range of all
/// types. It belongs to one thread.
class PointView {
 public:
  /// `arrays` are the EdgeArrays that it reads, besides the neighbors and what the options need.
  PointView(PointPlace place, const QueryOptions& options, unsigned arrays = 0);

  static constexpr unsigned kEdgeData =
      storage::EdgeArrays::kWeights | storage::EdgeArrays::kTimes | storage::EdgeArrays::kIds;

  const storage::Graph& graph() const { return place_.graph; }
  Vertex size() const { return starts_.back(); }
  std::span<const int> edge_types() const { return types_; }
  bool is_temporal() const { return options_.since || options_.before; }
  /// The routes in the query's direction, and for each the one that has its edges at their other
  /// end. The second are made at their first use, since damage may have left only one direction.
  std::span<const PointRoute> forward() const { return forward_; }
  std::span<const PointRoute> backward();

  /// It refuses one that only the reverse types, which do not count by default, lead from.
  int source_type() const;
  int target_type() const { return find_target_type(graph().schema(), options_); }
  /// Whether it is of the options' target type, if they name one.
  bool is_wanted(Vertex vertex) const { return vertex >= wanted_.first && vertex < wanted_.second; }
  bool leads_to_wanted(const PointRoute& route) const {
    return options_.target_type.empty() ||
           route.edges.neighbor_type(route.is_out ? Direction::kOut : Direction::kIn) ==
               target_type();
  }
  /// Throws kNotFound unless that is a vertex.
  Vertex vertex(Index index, int type) const {
    return starts_[type] + graph().vertices(type).checked(index);
  }
  VertexList listed(std::span<const Vertex> vertices);
  /// Appends the edge at that position of the list.
  void append(EdgeList& edges, const ListSlice& slice, storage::Place place);

  /// It reads no edge but those of a search by time.
  ListSlice slice(const PointRoute& route, Vertex vertex);
  std::uint64_t degree(std::span<const PointRoute> routes, Vertex vertex) {
    std::uint64_t edges = 0;
    for (const PointRoute& route : routes) edges += slice(route, vertex).size();
    return edges;
  }
  /// Whether the slice has edges that their neighbors' times rule out.
  static bool has_gaps(const ListSlice& slice) {
    return slice.route->head.times != nullptr && !slice.route->is_backward;
  }

  /// Calls visit(neighbor, place) for each admitted edge.
  template <class Visit>
  void for_each(const ListSlice& slice, Visit visit);
  template <class Visit>
  void for_each(std::span<const PointRoute> routes, Vertex vertex, Visit visit) {
    for (const PointRoute& route : routes) {
      const ListSlice own = slice(route, vertex);
      for_each(own, [&](Vertex neighbor, storage::Place place) { visit(neighbor, own, place); });
    }
  }
  static float weight(const ListSlice& slice, storage::Place place) {
    return slice.route->edges.columns.weights ? slice.list.weight(place) : 1;
  }

  /// Whether that many calls of find() take less than reading it through.
  bool is_worth_searching(const ListSlice& slice, std::uint64_t searches) const;
  /// Those of the slice's admitted edges that lead to the neighbor, up to that many. It searches.
  std::span<const storage::Place> find(const ListSlice& slice, Vertex neighbor,
                                       std::size_t most = SIZE_MAX);

  /// Calls visit(slice, places) with what find() gives for each route from one to the other. It
  /// searches the shorter of their lists.
  template <class Visit>
  void find_between(Vertex from, Vertex to, std::size_t most, Visit visit);

  /// Counts edges that are about to be read. Throws kTooLarge past the options' limit.
  void spend(std::uint64_t edges);
  /// Counts memory that is about to be taken, until the view ends. Throws kOutOfMemory.
  void take(std::uint64_t bytes);
  /// Makes room for that many more values.
  template <class T>
  void grow(std::vector<T>& values, std::size_t more = 1) {
    if (values.size() + more <= values.capacity()) return;
    const std::size_t wanted = std::max({values.size() + more, 2 * values.size(), std::size_t{16}});
    take((wanted - values.capacity() / 2) * sizeof(T));
    values.reserve(wanted);
  }

 private:
  void add_route(std::vector<PointRoute>& routes, int type, Direction direction) const;
  void bound_by_time();
  bool admits(const PointRoute& route, Vertex head) const;
  NeighborIndex::Entries index_of(const ListSlice& slice) const;
  bool find_in_index(const ListSlice& slice, Vertex wanted, std::size_t most);

  const PointPlace place_;
  const QueryOptions& options_;
  const std::vector<Vertex> starts_;
  const std::vector<int> types_;
  unsigned arrays_;
  std::pair<Vertex, Vertex> wanted_{0, starts_.back()};
  std::vector<PointRoute> forward_;
  std::vector<PointRoute> backward_;
  std::vector<storage::Place> found_;
  std::uint64_t spent_ = 0;
  std::uint64_t unchecked_ = 0;  // work since the last look at the cancellation
  std::uint64_t taken_ = 0;
  std::optional<Reservation> room_;
};

template <class Visit>
void PointView::for_each(const ListSlice& slice, Visit visit) {
  spend(slice.size());
  if (slice.size() == 0) return;
  const storage::LiveList& list = slice.list;
  const Vertex start = slice.route->neighbor_start;
  if (!list.has_edits() && !has_gaps(slice)) {
    std::uint32_t edge = list.begin + slice.begin;
    for (const Vertex neighbor : list.arrays->neighbors.slice(edge, slice.size()))
      visit(start + neighbor, storage::Place{.added = nullptr, .edge = edge++});
    return;
  }
  for (std::uint32_t position = slice.begin; position < slice.end; ++position) {
    const storage::Place place = list.locate(position);
    const Vertex neighbor = list.neighbor(place);
    if (!has_gaps(slice) || admits(*slice.route, neighbor)) visit(start + neighbor, place);
  }
}

template <class Visit>
void PointView::find_between(Vertex from, Vertex to, std::size_t most, Visit visit) {
  for (const PointRoute& route : forward_) {
    const PointRoute& back = backward()[&route - forward_.data()];
    if (!route.has_list_of(from) || !back.has_list_of(to)) continue;
    // Followed both ways, a self-loop has been found among the out-edges.
    if (from == to && !route.is_out && options_.direction == Follow::kBoth) continue;
    const ListSlice out = slice(route, from);
    const ListSlice in = out.size() > 16 ? slice(back, to) : out;
    in.size() < out.size() ? visit(in, find(in, from, most)) : visit(out, find(out, to, most));
  }
}

}  // namespace edgeloam::query
