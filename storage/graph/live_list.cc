#include "storage/graph/live_list.h"

#include <array>

namespace edgeloam::storage {

// Each loop prefetches what a later one reads. Loads alone overlap their misses far less.
void LiveAdjacency::find_lists(std::span<const Vertex> vertices, LiveList* lists) const {
  static constexpr std::array<std::uint32_t, 2> kNoOffsets{};
  std::array<const std::uint32_t*, kMostAtOnce> offsets;
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    const Partition* partition =
        vertices[i] < sealed.vertex_count() ? &sealed.partition_of(vertices[i]) : nullptr;
    lists[i].arrays = partition != nullptr ? &partition->edges() : nullptr;
    offsets[i] = partition != nullptr ? partition->list_bounds(vertices[i]) : kNoOffsets.data();
    __builtin_prefetch(offsets[i]);
    overlay.prefetch(vertices[i]);
  }
  const bool edited = !overlay.empty();
  for (std::size_t i = 0; edited && i < vertices.size(); ++i)
    __builtin_prefetch(lists[i].edited = &overlay.find(vertices[i]));
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    const std::uint32_t begin = offsets[i][0];
    lists[i].degree = lists[i].sealed_degree = offsets[i][1] - begin;
    lists[i].begin = begin;
    edited ? lists[i].apply_edits() : (void)(lists[i].edited = &kUnedited);
  }
}

}  // namespace edgeloam::storage
