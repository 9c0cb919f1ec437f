#pragma once

#include <edgeloam/pagerank.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "query/pagerank/index_map.h"
#include "query/pagerank/rank_rule.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

/// A Teleport in the range of all types.
struct Jump {
  storage::Vertex vertex;
  double weight;
};

/// A checked PageRank request, in units of rank. The indices of all types share one range.
struct RankJob {
  /// Throws kInvalidArgument for a bad option. The options must outlive it. Requires a graph with
  /// only the chosen edge types, and their number of edges on all shards.
  RankJob(const storage::Graph& graph, const PageRankOptions& options, std::uint64_t edge_count);

  /// `last` is the latest iteration's totals, and is ignored before the first.
  bool goes_on(int iterations, const RankTotals& last) const {
    return iterations < max_iterations && (iterations == 0 || last.change >= stop_below);
  }

  void report(int iterations) const {
    if (!on_progress) return;
    on_progress({.stage = "ranking",
                 .done = static_cast<std::uint64_t>(iterations),
                 .total = static_cast<std::uint64_t>(stop_below == 0 ? max_iterations : 0)});
  }

  /// Sets each vertex's first rank in proportion to its score. False where those are all 0.
  bool spread_scores(std::span<std::uint64_t> into,
                     const std::function<double(storage::Vertex)>& score_of) const;
  /// The same from `start`, if there is one.
  bool start_ranks(std::span<std::uint64_t> into) const;

  void conclude(int iterations, const RankTotals& last, PageRankResult& result) const {
    result.iterations = iterations;
    result.converged = iterations > 0 && last.change < tolerance_units;
  }
  /// Or only the top ones.
  void give_scores(std::vector<double> scores, PageRankResult& result) const;

  RankRule rule{};
  /// Whether the tolerance is too fine for CompactWord, or the edges are weighted.
  bool exact = false;
  int max_iterations = 0;
  std::uint64_t tolerance_units = 0;
  /// A run stops once the change is below this: the tolerance, or 0 for a fixed number of steps.
  std::uint64_t stop_below = 0;

  std::vector<storage::Vertex> type_starts;
  std::vector<int> edge_types;
  /// Those that are removed, or of a type that the edge types do not join. Rising.
  std::vector<storage::Vertex> left_out;
  bool weighted = false;
  bool is_warm = false;
  /// A hash of all that decides the scores, besides the graph. A clash only costs iterations.
  std::uint64_t settings = 0;
  /// By vertex, each once, with weights that add up to 1. Empty where all vertices get the same.
  std::vector<Jump> teleports;
  std::span<const double> start;
  std::optional<std::size_t> top;  ///< At most the number of vertices.
  ProgressHandler on_progress;
};

}  // namespace edgeloam::query
