// A copy of one direction's live neighbors, with the pending edits merged in.
//
// Through the overlay, a draw from a hub costs a second cache miss, and a list costs one more. A
// long epoch therefore gains by making this copy first, where memory is to spare.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>

#include "storage/base/mapping.h"
#include "storage/graph/live_list.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::storage {

class FlatLists {
 public:
  static constexpr std::uint64_t kMostEdges = UINT32_MAX;
  static std::uint64_t bytes_for(Vertex vertices, std::uint64_t edges) {
    return (std::uint64_t{vertices} + 1 + edges) * sizeof(Vertex);
  }

  FlatLists(const LiveAdjacency& lists, Vertex vertices, const Workers& workers);

  /// As for the original, but the lists have no edits, and only their neighbors.
  void find_lists(std::span<const Vertex> vertices, LiveList* lists) const;

 private:
  LargeArray<std::uint32_t> offsets_;
  LargeArray<Vertex> neighbors_;
  EdgeArrays arrays_;
};

/// An overlay's copy, which lasts as long as that does, or until the pool wants its room. Safe from
/// many threads.
class FlatShelf {
 public:
  /// Null if there is none.
  std::shared_ptr<const FlatLists> get() const;
  void put(std::shared_ptr<const FlatLists> lists);
  void release(unsigned /*part*/) {
    put(nullptr);
    draws = 0;
    is_claimed = false;
  }

  /// Those that went through the overlay.
  std::atomic<std::uint64_t> draws = 0;
  /// Whether some call has set out to make the copy.
  std::atomic<bool> is_claimed = false;

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const FlatLists> lists_;
};

}  // namespace edgeloam::storage
