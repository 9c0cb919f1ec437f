#pragma once

#include <edgeloam/pagerank.h>

#include <memory>
#include <optional>
#include <vector>

#include "query/gpu/rank/list_sweep.h"
#include "query/gpu/rank/warm_start.h"

namespace edgeloam::query {

/// What a shard's run is made from.
struct RankSetup {
  const storage::Graph& graph;
  const RankJob& job;
  const Runtime& runtime;
  VertexRange range;
  std::shared_ptr<KeptTiles> tiles;  ///< Null for all shards, or for none.
  const LastScores* last;            ///< Null unless the run starts from those.
  /// If set, it takes the place of the job's start, and may be empty.
  const std::vector<std::uint64_t>* first_units = nullptr;
};

/// One GPU's part in a run of PageRank. It has every vertex's share, and ranks those of its range.
template <class Word>
class ShardRanker {
 public:
  static constexpr int kLongestBurst = 256;

  /// Queues the first ranks.
  ShardRanker(PartitionCache& cache, const RankSetup& setup);

  /// How many iterations are worth queueing before the host looks.
  int burst_length() const { return !lists_ ? kLongestBurst : lists_->streams() ? 1 : 16; }
  /// `last` is of all shards, and is ignored before the first iteration.
  void launch(int first, int count, const RankTotals& last);
  /// Waits, and returns this shard's totals after each of them.
  std::vector<RankStep> finish(int count) const { return steps_.to_host(2, count); }

  /// Each requires that the other has finished.
  void take_shares(const ShardRanker& other, int next_iteration) const;
  void take_ranks(const ShardRanker& other) const;
  /// Ends the run, and requires every shard's ranks. `room` is a ScoreRoom's.
  void write_scores(std::vector<double> room, PageRankResult& result);

  /// For a run with other processes, whose totals are known only after a swap.
  RankTotals first_totals() const { return steps_.to_host(1, 1)[0].totals; }
  void set_first_totals(const RankTotals& totals) const {
    gpu_.copy(&steps_.data()[1].totals, &totals, sizeof totals);
  }
  /// Both are by place.
  Word* shares_before(int iteration) const { return state_.shares_before(iteration); }
  const Word* ranks() const { return ranks_.data(); }
  const std::uint32_t* places() const { return places_of(*inputs_, tiles_.get()); }

 private:
  PartitionCache& cache_;
  const GpuContext& gpu_;
  const RankJob& job_;
  std::shared_ptr<KeptTiles> tiles_;
  std::shared_ptr<const RankInputs> inputs_;
  DeviceArray<double> jumps_;
  DeviceArray<Word> ranks_;
  DeviceArray<Word> even_shares_;
  DeviceArray<Word> odd_shares_;
  DeviceArray<std::uint64_t> sums_;
  DeviceArray<RankStep> steps_;  // the start's, then a burst's
  RankState<Word> state_{};
  std::optional<ListSweep> lists_;
};

}  // namespace edgeloam::query
