#include "query/gpu/rank/gpu_pagerank.h"

#include <algorithm>
#include <deque>

#include "query/gpu/rank/score_room.h"
#include "query/gpu/rank/shard_ranker.h"
#include "query/gpu/rank/share_swap.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::query {
namespace {

using ShardTiles = std::vector<std::shared_ptr<KeptTiles>>;

template <class Word>
PageRankResult rank_on_shards(Shards shards, const storage::Graph& graph, const RankJob& job,
                              const Runtime& runtime, const ShardTiles& tiles, ScoreRoom& room) {
  const std::vector<VertexRange> ranges = tiles.empty()
                                              ? shard_vertices(graph, Direction::kIn, shards.size())
                                              : tiles[0]->ranges(graph);
  std::shared_ptr<const LastScores> earlier = last_scores(*shards[0], job);
  std::deque<ShardRanker<Word>> rankers;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    rankers.emplace_back(*shards[i], RankSetup{.graph = graph,
                                               .job = job,
                                               .runtime = runtime,
                                               .range = ranges[i],
                                               .tiles = tiles.empty() ? nullptr : tiles[i],
                                               .last = earlier.get()});
  }
  for (PartitionCache* other : earlier ? shards.subspan(1) : Shards()) other->gpu.synchronize();
  earlier.reset();  // so that this run's scores can take their place
  // Streaming keeps the host busy, so each shard then has a thread.
  const bool streams =
      std::ranges::any_of(rankers, [](const auto& one) { return one.burst_length() == 1; });

  PageRankResult result;
  bool scored = false;
  int iterations = 0;
  RankTotals last;
  while (job.goes_on(iterations, last)) {
    const int count = std::min(shards.size() > 1 ? 1 : rankers[0].burst_length(),
                               job.max_iterations - iterations);
    check_cancelled();
    const auto launch = [&](std::size_t i, unsigned /*worker*/) {
      rankers[i].launch(iterations, count, last);
    };
    Workers{&runtime.scheduler(), streams ? static_cast<unsigned>(shards.size()) : 1}.for_each(
        shards.size(), launch);
    // Queueing the scores at once saves a wait, which is much of a small graph's call.
    scored = shards.size() == 1 && iterations + count == job.max_iterations;
    if (scored) rankers[0].write_scores(room.take(), result);
    std::vector<RankStep> steps = rankers[0].finish(count);
    for (std::size_t i = 1; i < rankers.size(); ++i)
      steps[0].totals += rankers[i].finish(1)[0].totals;
    for (int i = 0; i < count && job.goes_on(iterations, last); ++i, ++iterations)
      last = steps[i].totals;
    job.report(iterations);
    for (const auto& to : rankers) {
      for (const auto& from : rankers) {
        if (&to != &from) to.take_shares(from, iterations);
      }
    }
  }

  for (std::size_t i = 1; i < rankers.size(); ++i) {
    shards[i]->gpu.synchronize();
    rankers[0].take_ranks(rankers[i]);
  }
  if (!scored) rankers[0].write_scores(room.take(), result);
  job.conclude(iterations, last, result);
  return result;
}

// The other ranks' vertices count as removed here, and their shares come in after each iteration.
template <class Word>
RankParts rank_with_others(Shards gpu, const ShardRun& run, PageRankResult& result) {
  std::optional<ShardRanker<Word>> ranker;
  const auto start = [&](const ShardTiles& tiles) {
    ranker.emplace(*gpu[0], RankSetup{.graph = run.graph,
                                      .job = run.job,
                                      .runtime = run.runtime,
                                      .range = {.end = run.job.type_starts.back()},
                                      .tiles = tiles.empty() ? nullptr : tiles[0],
                                      .last = nullptr,
                                      .first_units = &run.first_units});
  };
  try {
    start(tiles_for(gpu, run.graph, run.job));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kOutOfMemory) throw;
    start({});
  }
  const ShareSwap<Word> swap(gpu[0]->gpu, run, ranker->places());
  RankTotals last = swap.exchange(ranker->shares_before(0), ranker->first_totals());
  ranker->set_first_totals(last);
  int iterations = 0;
  while (run.job.goes_on(iterations, last)) {
    check_cancelled();
    ranker->launch(iterations++, 1, last);
    last = swap.exchange(ranker->shares_before(iterations), ranker->finish(1)[0].totals);
    run.job.report(iterations);
  }
  run.job.conclude(iterations, last, result);
  return run.ranks.all_gather(Packer().put_all(swap.own_part(ranker->ranks())).message());
}

}  // namespace

RankParts rank_shard_on_gpu(Shards gpu, const ShardRun& run, PageRankResult& result) {
  return run.job.exact ? rank_with_others<ExactWord>(gpu, run, result)
                       : rank_with_others<CompactWord>(gpu, run, result);
}

PageRankResult gpu_pagerank(Shards shards, const storage::Graph& graph, const RankJob& job,
                            const Runtime& runtime) {
  const auto rank = job.exact ? rank_on_shards<ExactWord> : rank_on_shards<CompactWord>;
  ScoreRoom room(job.top ? 0 : job.type_starts.back(), runtime.scheduler());
  try {
    const ShardTiles tiles = tiles_for(shards, graph, job);
    if (!tiles.empty()) return rank(shards, graph, job, runtime, tiles, room);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kOutOfMemory) throw;
  }
  return rank(shards, graph, job, runtime, {}, room);
}

}  // namespace edgeloam::query
