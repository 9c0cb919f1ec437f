#include "query/traverse/list_reader.h"

#include <algorithm>
#include <array>
#include <optional>

#include "storage/runtime/call_context.h"

namespace edgeloam::query {
namespace {

template <class T>
std::span<const T> part_of(const storage::CheckedArray<T>& array, const storage::LiveList& list) {
  const T* first = array.from_if_checked(list.begin);
  return first != nullptr ? std::span(first, list.degree) : array.slice(list.begin, list.degree);
}

// Nearby vertices of one partition, with no edit and no page left to check, need only its offsets.
struct ListRun {
  std::span<const storage::Vertex> neighbors_of(storage::Vertex vertex) const {
    return {neighbors + offsets[vertex - start], neighbors + offsets[vertex - start + 1]};
  }

  storage::Vertex start;
  const std::uint32_t* offsets;
  const storage::Vertex* neighbors;
  const float* weights;
  std::uint32_t edges = 0;  // from the first of the vertices to the last
};

std::optional<ListRun> run_of(std::span<const storage::Vertex> vertices, const ListRoute& route,
                              bool with_weights) {
  const storage::Vertex first = vertices.front();
  const storage::Vertex last = vertices.back();
  if (last - first > 16 * vertices.size() || last >= route.lists.sealed.vertex_count() ||
      first > last)
    return std::nullopt;
  std::uint32_t outside = 0;
  for (const storage::Vertex vertex : vertices) outside |= vertex - first > last - first ? 1 : 0;
  if (outside != 0) return std::nullopt;
  const storage::Partition& partition = route.lists.sealed.partition_of(first);
  ListRun run{.start = partition.first_vertex(),
              .offsets = partition.offsets().from_if_checked(0),
              .neighbors = partition.neighbors().from_if_checked(0),
              .weights = with_weights ? partition.edges().weights.from_if_checked(0) : nullptr};
  if (last >= partition.end_vertex() || run.offsets == nullptr || run.neighbors == nullptr ||
      (with_weights && run.weights == nullptr) || route.lists.overlay.touches(first, last + 1))
    return std::nullopt;
  run.edges = run.offsets[last - run.start + 1] - run.offsets[first - run.start];
  return run;
}

}  // namespace

void ListReader::read(std::span<const storage::Vertex> vertices, Follow follow,
                      const Visit& visit) {
  lists_.clear();  // an exception may have left some
  cursors_.clear();
  edges_ = 0;
  const std::span<const ListRoute> routes = routes_.of(follow);
  if (plan_.window_bytes != 0 || routes_.type_starts.size() != 2 || routes.size() > 2)
    return read_copies(vertices, follow, visit);
  constexpr std::size_t kStep = storage::LiveAdjacency::kMostAtOnce;
  for (std::size_t first = 0; first < vertices.size(); first += kStep) {
    const auto some = vertices.subspan(first, std::min(kStep, vertices.size() - first));
    if (routes.size() == 1) {
      if (!show_run(some, routes[0], visit)) read_in_place(some, routes[0], visit);
    } else if (!join_runs(some, routes[0], routes[1], visit)) {
      read_copies(some, follow, visit);
    }
  }
}

void ListReader::read_copies(std::span<const storage::Vertex> vertices, Follow follow,
                             const Visit& visit) {
  for (const storage::Vertex vertex : vertices) {
    const std::uint64_t degree = routes_.degree(vertex, follow);
    if (!has_room(degree)) {
      fill_lists(follow);
      deliver(visit);
    }
    cursors_.push_back(add_copy(vertex, degree));
  }
  fill_lists(follow);
  deliver(visit);
}

void ListReader::read_in_place(std::span<const storage::Vertex> vertices, const ListRoute& route,
                               const Visit& visit) {
  std::array<storage::LiveList, storage::LiveAdjacency::kMostAtOnce> found;
  route.lists.find_lists(vertices, found.data());
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    const storage::LiveList& list = found[i];
    if (!has_room(list.degree)) deliver(visit);
    if (list.has_edits()) {
      copy(list, route, add_copy(vertices[i], list.degree));
    } else {
      NeighborList& shown = lists_.emplace_back();
      shown.vertex = vertices[i];
      shown.thread = thread_;
      edges_ += list.degree;
      if (list.degree == 0) continue;
      shown.neighbors = part_of(list.arrays->neighbors, list);
      __builtin_prefetch(shown.neighbors.data());
      if (is_weighted()) {
        shown.weights = part_of(list.arrays->weights, list);
        __builtin_prefetch(shown.weights.data());
      }
    }
    lists_.back().out_degree = route.is_out ? list.degree : 0;
  }
  deliver(visit);
}

bool ListReader::show_run(std::span<const storage::Vertex> vertices, const ListRoute& route,
                          const Visit& visit) {
  constexpr std::uint32_t kMostEdges = 1 << 20;  // between two looks at the cancellation
  const std::optional<ListRun> found = run_of(vertices, route, is_weighted());
  if (!found || found->edges > kMostEdges) return false;
  const ListRun run = *found;
  run_.resize(std::max(run_.size(), vertices.size()));
  NeighborList* shown = run_.data();
  const std::size_t out_mask = route.is_out ? SIZE_MAX : 0;
  const unsigned thread = thread_;
  for (const storage::Vertex vertex : vertices) {
    const std::span<const storage::Vertex> own = run.neighbors_of(vertex);
    __builtin_prefetch(own.data());
    *shown++ = {.vertex = vertex,
                .thread = thread,
                .neighbors = own,
                .weights = run.weights != nullptr
                               ? std::span(run.weights + (own.data() - run.neighbors), own.size())
                               : std::span<const float>(),
                .out_degree = own.size() & out_mask};
  }
  check_cancelled();
  visit(std::span(run_).first(vertices.size()));
  return true;
}

bool ListReader::join_runs(std::span<const storage::Vertex> vertices, const ListRoute& one,
                           const ListRoute& other, const Visit& visit) {
  const std::optional<ListRun> first = is_weighted() ? std::nullopt : run_of(vertices, one, false);
  const std::optional<ListRun> second = first ? run_of(vertices, other, false) : std::nullopt;
  if (!first || !second) return false;
  for (const storage::Vertex vertex : vertices) {
    const std::array parts{first->neighbors_of(vertex), second->neighbors_of(vertex)};
    const std::size_t degree = parts[0].size() + parts[1].size();
    if (!has_room(degree)) deliver(visit);
    const std::size_t place = add_copy(vertex, degree);
    std::ranges::copy(parts[1], std::ranges::copy(parts[0], neighbors_.data() + place).out);
    lists_.back().out_degree = other.is_out ? degree : one.is_out ? parts[0].size() : 0;
  }
  deliver(visit);
  return true;
}

void ListReader::fill_lists(Follow follow) {
  for (const ListRoute& route : routes_.of(follow)) {
    own_vertices_.clear();
    own_places_.clear();
    for (std::uint32_t place = 0; place < lists_.size(); ++place) {
      if (lists_[place].neighbors.empty() || !route.has_list_of(lists_[place].vertex)) continue;
      own_vertices_.push_back(lists_[place].vertex - route.own_start);
      own_places_.push_back(place);
    }
    scanner_.scan(route.lists, routes_.arrays, own_vertices_,
                  [&](std::size_t own, const storage::LiveList& list) {
                    const std::uint32_t place = own_places_[own];
                    copy(list, route, cursors_[place]);
                    cursors_[place] += list.degree;
                    if (route.is_out) lists_[place].out_degree += list.degree;
                  });
  }
}

// Returns where the list goes. The buffers move only while no list points into them.
std::size_t ListReader::add_copy(storage::Vertex vertex, std::uint64_t degree) {
  if (const std::size_t wanted = std::max<std::size_t>(degree, plan_.block_edges);
      wanted > neighbors_.size()) {
    const std::size_t counted = std::max(neighbors_.size(), plan_.planned_edges());
    if (wanted > counted) plan_.reserve((wanted - counted) * (is_weighted() ? 8 : 4));
    neighbors_ = std::vector<storage::Vertex>();  // so that both are never held at once
    weights_ = std::vector<float>();
    neighbors_ = std::vector<storage::Vertex>(wanted);
    weights_ = std::vector<float>(is_weighted() ? wanted : 0);
  }
  lists_.push_back(
      {.vertex = vertex,
       .thread = thread_,
       .neighbors = std::span(neighbors_).subspan(edges_, degree),
       .weights = is_weighted() ? std::span(weights_).subspan(edges_, degree) : std::span<float>(),
       .out_degree = 0});
  return std::exchange(edges_, edges_ + degree);
}

void ListReader::copy(const storage::LiveList& list, const ListRoute& route, std::size_t to) {
  const bool copies_weights = is_weighted() && route.edges.columns.weights;
  if (is_weighted() && !route.edges.columns.weights)
    std::fill_n(weights_.data() + to, list.degree, 1.0F);
  list.for_each_piece(
      [&](std::uint32_t first, std::uint32_t count) {
        std::ranges::transform(
            list.arrays->neighbors.slice(first, count), &neighbors_[to],
            [start = route.neighbor_start](storage::Vertex one) { return start + one; });
        if (copies_weights)
          std::ranges::copy(list.arrays->weights.slice(first, count), &weights_[to]);
        to += count;
      },
      [&](const storage::ListEdit& edit) {
        if (copies_weights) weights_[to] = list.weight({.added = &edit, .edge = 0});
        neighbors_[to++] = route.neighbor_start + edit.neighbor;
      });
}

void ListReader::deliver(const Visit& visit) {
  check_cancelled();
  visit(lists_);
  lists_.clear();
  cursors_.clear();
  edges_ = 0;
}

}  // namespace edgeloam::query
