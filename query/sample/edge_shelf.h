#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace edgeloam::query {

/// A batch's edges in 32-bit words, as a BatchBuilder has them.
struct NarrowEdges {
  std::string neighbors;
  std::string expanded;  ///< Each once,
  std::string counts;    ///< and how many edges it has.
};

/// Where a job leaves its batches' edges for a reader that sends them on, and so would only narrow
/// again what a Subgraph widens. Safe from many threads.
class EdgeShelf {
 public:
  /// Memory to fill, which an earlier batch may have had.
  NarrowEdges spare() {
    const std::scoped_lock lock(mutex_);
    if (spare_.empty()) return {};
    NarrowEdges edges = std::move(spare_.back());
    spare_.pop_back();
    return edges;
  }

  void put(std::int64_t batch, NarrowEdges edges) {
    const std::scoped_lock lock(mutex_);
    filled_[batch] = std::move(edges);
  }

  /// Empty if the edges are in the batch's Subgraph instead, as they are from a GPU, with several
  /// types, and in a subgraph that is not directed.
  std::optional<NarrowEdges> take(std::int64_t batch) {
    const std::scoped_lock lock(mutex_);
    auto found = filled_.extract(batch);
    return found ? std::optional(std::move(found.mapped())) : std::nullopt;
  }

  void give_back(NarrowEdges edges) {
    const std::scoped_lock lock(mutex_);
    spare_.push_back(std::move(edges));
  }

 private:
  std::mutex mutex_;
  std::map<std::int64_t, NarrowEdges> filled_;
  std::vector<NarrowEdges> spare_;
};

}  // namespace edgeloam::query
