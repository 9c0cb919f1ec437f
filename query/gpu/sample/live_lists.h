#pragma once

#include <memory>

#include "query/gpu/sample/device_edits.h"

namespace edgeloam::query {

/// Some consecutive places in a list.
struct Span {
  constexpr std::uint32_t size() const { return end - first; }

  std::uint32_t first;
  std::uint32_t end;
};

/// A storage::LiveAdjacency, for a kernel.
struct LiveView {
  ListsView sealed;
  EditsView edits;
};

/// Pins a shard's lists of one edge type and direction, with their pending edits.
class LiveLists {
 public:
  /// Throws kOutOfMemory where they fit neither the cache nor pinned memory.
  LiveLists(PartitionCache& cache, const PlacedLists::Request& request);

  LiveView view() const { return {.sealed = sealed_.view(), .edits = edits_->view()}; }
  /// Those whose lists it has, within their type.
  VertexRange vertices() const { return vertices_; }

 private:
  std::shared_ptr<const DeviceEdits> edits_;
  PlacedLists sealed_;
  VertexRange vertices_;
};

/// Where each of those lists would start if they lay end to end, and the end.
DeviceArray<std::uint64_t> list_starts(const GpuContext& gpu, const LiveLists& lists);
/// For each edge in that order: the number of its list in the high half, and its neighbor.
DeviceArray<std::uint64_t> all_edges(const LiveLists& lists,
                                     const DeviceArray<std::uint64_t>& starts);

/// Whether a sorted copy of that many edges, at about 8 bytes each, is worth the cache's room.
bool has_room_for_copy(const PartitionCache& cache, std::uint64_t edges);

}  // namespace edgeloam::query
