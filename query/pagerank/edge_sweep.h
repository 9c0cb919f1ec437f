#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "query/pagerank/rank_rule.h"
#include "query/read/edge_window.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

/// Adds up what each vertex gets along the edges of one type. A share is a word of rank for each
/// edge, or a double for each unit of weight. Its tasks write to different vertices.
template <class Share>
class EdgeSweep {
 public:
  /// With `places`, a source's share is at its place, and it keeps a copy of the edges that names
  /// those. With `window_bytes`, the edges are read from disk. It takes at most one of the two.
  EdgeSweep(const storage::EdgeSet& edges, std::span<const storage::Vertex> places,
            std::uint64_t window_bytes);

  static constexpr unsigned kArrays =
      storage::EdgeArrays::kNeighbors |
      (std::is_same_v<Share, double> ? unsigned{storage::EdgeArrays::kWeights} : 0);

  std::size_t task_count() const { return tasks_.size(); }
  /// The buffer is null for mapped edges.
  void run(std::size_t number, const Share* shares, std::uint64_t* incoming, WindowBuffer* buffer);

 private:
  struct Task {
    Window window;
    std::size_t first_delta = 0;
    std::size_t end_delta = 0;
    std::uint64_t first_copied = 0;
    bool copied = false;
  };

  void add_sealed(Task& task, const storage::EdgeArrays& arrays, const Share* shares,
                  std::uint64_t* incoming);

  std::span<const storage::Vertex> places_;
  std::vector<Task> tasks_;
  std::vector<EdgeDelta> deltas_;
  std::vector<float> delta_weights_;
  LargeArray<storage::Vertex> copy_;
};

}  // namespace edgeloam::query
