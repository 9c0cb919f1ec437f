#pragma once

#include <edgeloam/pagerank.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "query/pagerank/rank_rule.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

/// A checked PageRank request, in units of rank. The indices of all types share one range.
struct RankJob {
  /// Throws kInvalidArgument for a bad option. The options must outlive it.
  RankJob(const storage::Graph& graph, const PageRankOptions& options);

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

  /// Each vertex's first rank, where the run starts from earlier scores; else false.
  bool warm_ranks(const storage::Graph& graph, std::span<std::uint64_t> into) const;

  void conclude(int iterations, const RankTotals& last, PageRankResult& result) const {
    result.iterations = iterations;
    result.converged = iterations > 0 && last.change < tolerance_units;
  }
  /// Concluded, and with the scores.
  template <class Word>
  PageRankResult result(const storage::Graph& graph, std::span<const Word> ranks, int iterations,
                        const RankTotals& last) const;

  RankRule rule{};
  /// Whether the tolerance is too fine for CompactWord, or the edges are weighted.
  bool exact = false;
  int max_iterations = 0;
  std::uint64_t tolerance_units = 0;
  /// A run stops once the change is below this: the tolerance, or 0 for a fixed number of steps.
  std::uint64_t stop_below = 0;

  std::vector<storage::Vertex> type_starts;
  bool weighted = false;
  /// By vertex, each once, with weights that add up to 1. Empty where all vertices get the same.
  std::vector<Teleport> teleports;
  std::span<const double> start;
  std::optional<std::size_t> top;  ///< At most the number of vertices.
  ProgressHandler on_progress;
};

/// Rising.
std::vector<storage::Vertex> removed_vertices(const storage::Graph& graph);
/// Each is over all edge types. The second counts pending edits too.
std::vector<std::uint32_t> sealed_degrees(const storage::Graph& graph, Direction direction);
std::vector<std::uint32_t> out_degrees(const storage::Graph& graph);

/// One type's edits, sorted by target, with indices within their types.
struct PendingEdges {
  explicit PendingEdges(const storage::EdgeSet& edges);

  std::vector<EdgeDelta> deltas;
  std::vector<float> weights;  ///< Parallel, or empty for a type with none.
};

}  // namespace edgeloam::query
