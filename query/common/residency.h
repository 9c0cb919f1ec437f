#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "storage/base/budget.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

/// Keeps what earlier calls left in memory from adding to a later one, where the store is too large
/// to stay mapped. Safe from many threads.
class Residency {
 public:
  /// `release_caches` frees what is kept between calls, besides mapped pages.
  Residency(const Budget& budget, std::function<void()> release_caches)
      : budget_(budget), release_caches_(std::move(release_caches)) {}

  /// Before work that leaves `bytes` resident. Work with the same key uses the same memory.
  void turn_to(const storage::Graph& graph, const void* key, std::uint64_t bytes) {
    if (budget_.may_map(4 * graph.sealed_bytes())) return;
    const std::scoped_lock lock(mutex_);
    if (const auto known = left_.find(key); known != left_.end() && known->second == bytes) return;
    total_ += bytes + graph.id_bytes() * (left_.empty() ? 1 : 0);
    if (!budget_.may_map(2 * total_)) {
      graph.release_pages();
      release_caches_();
      left_.clear();
      total_ = bytes;
    }
    left_[key] = bytes;
  }

 private:
  Budget budget_;
  std::function<void()> release_caches_;
  std::mutex mutex_;
  std::map<const void*, std::uint64_t> left_;
  std::uint64_t total_ = 0;
};

}  // namespace edgeloam::query
