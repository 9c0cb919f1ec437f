#pragma once

#include <edgeloam/pagerank.h>

#include <cstdint>
#include <span>
#include <vector>

#include "query/pagerank/rank_rule.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

/// A checked PageRank request, in units of rank.
struct RankJob {
  /// Throws kInvalidArgument for a bad option.
  RankJob(const storage::Graph& graph, const PageRankOptions& options);

  /// `last` is the latest iteration's totals, and is ignored before the first.
  bool goes_on(int iterations, const RankTotals& last) const {
    return iterations < max_iterations && (iterations == 0 || last.change >= stop_below);
  }

  template <class Word>
  PageRankResult result(std::span<const Word> ranks, int iterations, const RankTotals& last) const;

  RankRule rule{};
  /// Whether the tolerance is too fine for CompactWord.
  bool exact = false;
  int max_iterations = 0;
  std::uint64_t tolerance_units = 0;
  /// A run stops once the change is below this: the tolerance, or 0 for a fixed number of steps.
  std::uint64_t stop_below = 0;
};

/// By vertex index, with pending edits.
std::vector<std::uint32_t> out_degrees(const storage::Graph& graph);
/// Sorted by target.
std::vector<EdgeDelta> pending_deltas(const storage::Graph& graph);

}  // namespace edgeloam::query
