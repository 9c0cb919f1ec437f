#pragma once

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <span>

#include "storage/graph/adjacency.h"
#include "storage/graph/overlay.h"

namespace edgeloam::storage {

/// Where a live edge is: in an edit if `added`, and else in the partition.
struct Place {
  const ListEdit* added;
  std::uint32_t edge;
};

/// Locates a live position, given the last edit at or before it and where the sealed list begins.
constexpr Place place_after(const ListEdit& edit, std::uint32_t begin, std::uint32_t position) {
  if (position < edit.next_live()) return {.added = &edit, .edge = 0};
  return {.added = nullptr, .edge = begin + edit.to_sealed(position)};
}

/// A vertex's edges as a snapshot has them: its sealed list with its edits, in the order that
/// compaction would write.
struct LiveList {
  const EdgeArrays* arrays;  ///< Null for a vertex that is newer than the partitions.
  const EditedList* edited;
  std::uint32_t begin;  ///< Of the sealed list, in the partition.
  std::uint32_t sealed_degree;
  std::uint32_t degree;

  bool has_edits() const { return edited->count != 0; }

  /// Sets the degree, with no branch.
  void apply_edits() { degree = edited->degree + sealed_degree * std::uint32_t{!has_edits()}; }

  /// The last edit for which `comes_first` holds, or null.
  template <class ComesFirst>
  const ListEdit* last_edit(ComesFirst comes_first) const {
    const auto edits = edited->edits();
    const auto after = std::ranges::partition_point(edits, comes_first);
    return after == edits.begin() ? nullptr : &after[-1];
  }

  Place locate(std::uint32_t position) const {
    std::uint32_t sealed = position;
    const StretchTable table = edited->table();
    if (!has_edits() || table.to_sealed(sealed)) return {.added = nullptr, .edge = begin + sealed};

    // The edit is nearly always among the stretch's first few.
    constexpr std::size_t kNear = 16;
    auto edits = edited->edits().subspan(table.stretch_of(position).edits_before);
    if (edits.size() > kNear && edits[kNear].live > position) edits = edits.first(kNear);
    return place_after(std::ranges::upper_bound(edits, position, {}, &ListEdit::live)[-1], begin,
                       position);
  }

  /// Each but the first requires that column.
  const Vertex& neighbor(Place place) const {
    return place.added != nullptr ? place.added->neighbor : arrays->neighbors[place.edge];
  }
  std::uint64_t id(Place place) const {
    return place.added != nullptr ? edited->data(*place.added).edge.id : arrays->id(place.edge);
  }
  float weight(Place place) const {
    return place.added != nullptr ? edited->data(*place.added).edge.weight
                                  : arrays->weights[place.edge];
  }
  Time time(Place place) const {
    return place.added != nullptr ? edited->data(*place.added).edge.time
                                  : arrays->times[place.edge];
  }
  /// Requires a type with any column.
  EdgeData data(Place place) const {
    return place.added != nullptr ? edited->data(*place.added).edge : arrays->data(place.edge);
  }

  /// Walks the list in order: sealed(first edge, count), never empty, and added(edit).
  template <class Sealed, class Added>
  void for_each_piece(Sealed sealed, Added added) const {
    std::uint32_t done = 0;
    for (const ListEdit& edit : edited->edits()) {
      if (edit.position > done) sealed(begin + done, edit.position - done);
      if (edit.added) added(edit);
      done = edit.next_position();
    }
    if (sealed_degree > done) sealed(begin + done, sealed_degree - done);
  }

  /// Calls visit(position, place) for each edge.
  template <class Visit>
  void for_each(Visit visit) const {
    std::uint32_t position = 0;
    for_each_piece(
        [&](std::uint32_t first, std::uint32_t count) {
          for (std::uint32_t i = 0; i < count; ++i)
            visit(position++, Place{.added = nullptr, .edge = first + i});
        },
        [&](const ListEdit& edit) { visit(position++, Place{.added = &edit, .edge = 0}); });
  }

  /// Calls visit(neighbor) for each edge.
  template <class Visit>
  void for_each_neighbor(Visit visit) const {
    for_each_piece(
        [&](std::uint32_t first, std::uint32_t count) {
          for (const Vertex one : arrays->neighbors.slice(first, count)) visit(one);
        },
        [&](const ListEdit& edit) { visit(edit.neighbor); });
  }

  /// The first position that comes no earlier in the canonical order, which has the time only in a
  /// list that is `by_time`.
  std::uint32_t lower_bound(Vertex wanted, Time at = 0, bool by_time = false) const {
    const auto positions = std::views::iota(std::uint32_t{0}, degree);
    return std::ranges::partition_point(
               positions,
               [&](std::uint32_t position) {
                 const Place place = locate(position);
                 return by_time && time(place) != at ? time(place) < at : neighbor(place) < wanted;
               }) -
           positions.begin();
  }

  /// A list that is `by_time` has to be read through.
  bool contains(Vertex wanted, bool by_time) const {
    if (!by_time) {
      const std::uint32_t position = lower_bound(wanted);
      return position < degree && neighbor(locate(position)) == wanted;
    }
    bool found = false;
    for_each_neighbor([&](Vertex one) { found |= one == wanted; });
    return found;
  }
};

inline constexpr LiveList kEmptyList{
    .arrays = nullptr, .edited = &kUnedited, .begin = 0, .sealed_degree = 0, .degree = 0};

/// One edge type and direction of a snapshot. A view: the graph must outlive it.
struct LiveAdjacency {
  const Adjacency& sealed;
  const Overlay& overlay;

  static constexpr std::size_t kMostAtOnce = 256;

  /// list() of up to that many vertices, faster.
  void find_lists(std::span<const Vertex> vertices, LiveList* lists) const;

  LiveList list(Vertex vertex) const {
    LiveList list = kEmptyList;
    if (vertex < sealed.vertex_count()) {
      const Partition& partition = sealed.partition_of(vertex);
      const ListExtent extent = partition.list(vertex);
      list.arrays = &partition.edges();
      list.begin = extent.begin;
      list.degree = list.sealed_degree = extent.degree;
    }
    if (overlay.empty()) return list;
    list.edited = &overlay.find(vertex);
    list.apply_edits();
    return list;
  }
};

}  // namespace edgeloam::storage
