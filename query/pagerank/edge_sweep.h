#pragma once

#include <cstdint>
#include <vector>

#include "query/pagerank/rank_job.h"
#include "storage/read/edge_window.h"

namespace edgeloam::query {

/// Adds up what each vertex gets along the edges of one type. A share is a word of rank for each
/// edge, or a double for each unit of weight. Its tasks write to different vertices.
template <class Share>
class EdgeSweep {
 public:
  /// `sealed` is null where only the pending edits are left to add. With `window_bytes`, it is read
  /// from disk.
  EdgeSweep(const storage::Adjacency* sealed, PendingEdges pending, std::uint64_t window_bytes);

  static constexpr unsigned kArrays =
      storage::EdgeArrays::kNeighbors |
      (std::is_same_v<Share, double> ? unsigned{storage::EdgeArrays::kWeights} : 0);

  std::size_t task_count() const { return tasks_.size(); }
  /// The buffer is null for mapped edges.
  void run(std::size_t number, const Share* shares, std::uint64_t* incoming,
           storage::WindowBuffer* buffer) const;

 private:
  struct Task {
    storage::Window window;
    std::size_t first_delta = 0;
    std::size_t end_delta = 0;
  };

  std::vector<Task> tasks_;
  PendingEdges pending_;
};

}  // namespace edgeloam::query
