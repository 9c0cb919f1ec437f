#include "query/walk/hub_lists.h"

#include "query/point/neighbor_index.h"

namespace edgeloam::query {

SortedNeighbors sort_neighbors(const storage::LiveList& list) {
  std::vector<storage::Vertex> neighbors;
  neighbors.reserve(list.degree);
  list.for_each_neighbor([&](storage::Vertex one) { neighbors.push_back(one); });
  sort_quickly(neighbors);
  return std::make_shared<const std::vector<storage::Vertex>>(std::move(neighbors));
}

SortedNeighbors HubLists::find(storage::Vertex vertex) const {
  const std::shared_lock lock(mutex_);
  const auto found = lists_.find(vertex);
  return found != lists_.end() ? found->second : nullptr;
}

SortedNeighbors HubLists::add(storage::Vertex vertex, const storage::LiveList& list) {
  constexpr std::uint64_t kEntryBytes = 128;
  const std::uint64_t bytes = list.degree * sizeof(storage::Vertex) + kEntryBytes;
  if (const std::shared_lock lock(mutex_); bytes_ + bytes > most_bytes_) return nullptr;
  SortedNeighbors sorted = sort_neighbors(list);
  const std::scoped_lock lock(mutex_);
  if (bytes_ + bytes <= most_bytes_ && lists_.emplace(vertex, sorted).second) bytes_ += bytes;
  return sorted;
}

void HubLists::release(unsigned /*part*/) {
  const std::scoped_lock lock(mutex_);
  lists_ = {};
  bytes_ = 0;
}

std::shared_ptr<HubLists> HubListShelf::of(const storage::Graph& graph, int edge_type,
                                           Direction direction, std::uint64_t most_bytes) {
  const std::scoped_lock lock(mutex_);
  if (graph_.lock().get() != &graph) {
    graph_ = graph.weak_from_this();
    lists_.clear();
  }
  std::shared_ptr<HubLists>& lists = lists_[{edge_type, direction}];
  if (!lists) lists = std::make_shared<HubLists>(most_bytes);
  return lists;
}

}  // namespace edgeloam::query
