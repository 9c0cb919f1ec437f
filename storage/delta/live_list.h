#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "storage/delta/overlay.h"
#include "storage/graph/adjacency.h"

namespace edgeloam::storage {

/// A vertex's neighbors as a snapshot has them: its sealed list with its edits, in the order that
/// compaction would write.
struct LiveList {
  /// Where a live position's neighbor is: in an edit if `added`, and else in the partition.
  struct Place {
    const Vertex* added;
    std::uint32_t edge;
  };

  const Partition* partition;  ///< Null for a vertex that is newer than the partitions.
  const ListEdit* edits;
  std::uint32_t edit_count;  ///< With the one at the end; 0 for a clean list.
  std::uint32_t begin;       ///< Of the sealed list, in the partition.
  std::uint32_t degree;

  /// Calls found(place) for each position. Requires an edited list. The searches go in step, so
  /// that none waits for another and no branch depends on a position.
  template <class Found>
  void locate(std::span<const std::uint32_t> positions, Found found) const {
    constexpr std::size_t kGroup = 32;
    for (std::size_t first = 0; first < positions.size(); first += kGroup) {
      const auto group = positions.subspan(first, std::min(kGroup, positions.size() - first));
      std::array<std::uint32_t, kGroup> passed{};
      for (std::uint32_t size = edit_count; size > 1; size -= size / 2) {
        const std::uint32_t half = size / 2;
        for (std::size_t i = 0; i < group.size(); ++i) {
          passed[i] +=
              half & (0U - std::uint32_t{edits[passed[i] + half - 1].live_end <= group[i]});
        }
      }
      for (std::size_t i = 0; i < group.size(); ++i) {
        const ListEdit& edit = edits[passed[i]];
        if (group[i] >= edit.live_begin()) [[unlikely]] {
          found(Place{.added = &edit.neighbor, .edge = 0});
        } else {
          found(Place{.added = nullptr,
                      .edge = begin + edit.position - (edit.live_begin() - group[i])});
        }
      }
    }
  }

  /// Walks the list in order: sealed(first edge, count) and added(neighbor, copies), never empty.
  template <class Sealed, class Added>
  void for_each_piece(Sealed sealed, Added added) const {
    if (edit_count == 0 && degree != 0) sealed(begin, degree);
    std::uint32_t done = 0;
    for (const ListEdit& edit : std::span(edits, edit_count)) {
      const std::uint32_t count = edit.live_begin() - done;
      if (count != 0) sealed(begin + edit.position - count, count);
      if (edit.added != 0) added(edit.neighbor, edit.added);
      done = edit.live_end;
    }
  }

  /// Returns the end of what it wrote.
  template <class Out>
  Out copy_to(Out out) const {
    for_each_piece(
        [&](std::uint32_t first, std::uint32_t count) {
          for (const Vertex neighbor : partition->neighbors().slice(first, count))
            *out++ = neighbor;
        },
        [&](Vertex neighbor, std::uint32_t copies) {
          while (copies-- > 0) *out++ = neighbor;
        });
    return out;
  }
};

/// One direction of a snapshot. A view: the graph must outlive it.
struct LiveAdjacency {
  const Adjacency& sealed;
  const Overlay& overlay;

  /// Two stages, for a vertex that is far ahead and one that is near, of fetching what list()
  /// reads.
  void prefetch(Vertex far, Vertex near) const {
    if (far < sealed.vertex_count()) sealed.partition_of(far).prefetch_list(far);
    if (overlay.empty()) return;
    overlay.prefetch(far);
    __builtin_prefetch(overlay.find(near).entry);
  }

  LiveList list(Vertex vertex) const {
    LiveList list{};
    if (vertex < sealed.vertex_count()) {
      list.partition = &sealed.partition_of(vertex);
      const ListExtent extent = list.partition->list(vertex);
      list.begin = extent.begin;
      list.degree = extent.degree;
    }
    if (const auto [entry, block_edits, mask] = overlay.find(vertex); entry != nullptr) {
      list.edits = block_edits + (entry->first_edit & mask);
      list.edit_count = (entry[1].first_edit - entry->first_edit) & mask;
      list.degree = (entry->degree & mask) | (list.degree & ~mask);
    }
    return list;
  }
};

}  // namespace edgeloam::storage
