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

/// Caches the sorted copy of that many edges that make() returns, at about 8 bytes each. Null where
/// it is not worth the room, or the GPU has none to sort it.
template <class T, class Make>
std::shared_ptr<const T> copy_if_room(PartitionCache& cache, const PinningCache::Key& key,
                                      const storage::Graph& graph, std::uint64_t edges, Make make) {
  if (auto kept = cache.kept.find<T>(key)) return kept;
  if (edges >= INT32_MAX || 16 * edges > cache.usable_room() || 32 * edges > cache.gpu.free_bytes())
    return nullptr;
  try {
    return cache.derived<T>(key, graph.weak_from_this(), make);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kOutOfMemory) throw;
    return nullptr;
  }
}

}  // namespace edgeloam::query
