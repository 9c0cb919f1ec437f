#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>
#include <vector>

#include "storage/graph/graph.h"
#include "storage/runtime/memory_pool.h"

namespace edgeloam::query {

using SortedNeighbors = std::shared_ptr<const std::vector<storage::Vertex>>;

SortedNeighbors sort_neighbors(const storage::LiveList& list);

/// Sorted copies of long lists of one snapshot, edge type and direction. With one, a walk asks
/// whether a hub has an edge by a search, even if its list is on disk or in the order of time. Safe
/// from many threads.
class HubLists : public std::enable_shared_from_this<HubLists> {
 public:
  explicit HubLists(std::uint64_t most_bytes) : most_bytes_(most_bytes) {}

  /// Null unless it is kept.
  SortedNeighbors find(storage::Vertex vertex) const;
  /// Null where there is no room.
  SortedNeighbors add(storage::Vertex vertex, const storage::LiveList& list);

  Cache cache() { return {shared_from_this(), most_bytes_}; }
  void release(unsigned part);

 private:
  const std::uint64_t most_bytes_;
  mutable std::shared_mutex mutex_;
  std::unordered_map<storage::Vertex, SortedNeighbors> lists_;
  std::uint64_t bytes_ = 0;
};

/// Keeps them between calls, for the lists that were walked last. Safe from many threads.
class HubListShelf {
 public:
  std::shared_ptr<HubLists> of(const storage::Graph& graph, int edge_type, Direction direction,
                               std::uint64_t most_bytes);

 private:
  std::mutex mutex_;
  std::weak_ptr<const storage::Graph> graph_;
  std::map<std::pair<int, Direction>, std::shared_ptr<HubLists>> lists_;
};

}  // namespace edgeloam::query
