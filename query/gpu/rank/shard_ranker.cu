#include "query/gpu/rank/shard_ranker.h"

#include "query/gpu/cuda/primitives.h"
#include "query/gpu/rank/scores.h"

namespace edgeloam::query {
namespace {

DeviceArray<double> spread_jumps(const GpuContext& gpu, const RankJob& job,
                                 const std::uint32_t* places) {
  DeviceArray<double> jumps =
      zeros<double>(gpu, job.teleports.empty() ? 0 : job.type_starts.back());
  const DeviceArray<Jump> teleports(gpu, job.teleports);
  for_each(gpu, teleports.size(),
           [=, given = teleports.data(), all = jumps.data()] __device__(std::size_t i) {
             all[place_of(places, given[i].vertex)] = given[i].weight;
           });
  return jumps;
}

}  // namespace

template <class Word>
ShardRanker<Word>::ShardRanker(PartitionCache& cache, const RankSetup& setup)
    : cache_(cache), gpu_(cache.gpu), job_(setup.job), tiles_(setup.tiles) {
  const storage::Graph& graph = setup.graph;
  const Vertex indices = job_.type_starts.back();
  PinningCache::Key key =
      key_for(Derived::kRankInputs, &graph.whole(), tiles_ ? tiles_->serial() : 0, job_.weighted);
  key.insert(key.end(), job_.edge_types.begin(), job_.edge_types.end());
  inputs_ = cache.derived<RankInputs>(key, graph.whole().weak_from_this(), [&] {
    return make_rank_inputs(cache, graph, job_, setup.runtime, tiles_.get());
  });
  if (tiles_) tiles_->note(graph, inputs_->changes);
  jumps_ = spread_jumps(gpu_, job_, places());
  ranks_ = {gpu_, indices};
  even_shares_ = {gpu_, indices};
  odd_shares_ = {gpu_, indices};
  sums_ = zeros<std::uint64_t>(gpu_, indices);
  steps_ = zeros<RankStep>(gpu_, kLongestBurst + 2);
  state_ = {.rule = job_.rule,
            .own = setup.range,
            .ranks = ranks_.data(),
            .even_shares = even_shares_.data(),
            .odd_shares = odd_shares_.data(),
            .sums = sums_.data(),
            .out_degrees = inputs_->out_degrees.data(),
            .jumps = jumps_.data(),
            .out_weights = inputs_->out_weights.data(),
            .deltas = inputs_->deltas.data(),
            .delta_weights = inputs_->changes->weights.data(),
            .delta_count = inputs_->deltas.size()};
  const bool warm = setup.first_units != nullptr
                        ? set_first_units(*setup.first_units, places(), sums_)
                        : set_warm_start(job_, setup.last, *inputs_, places(), sums_);
  launch_first_ranks(gpu_, state_, indices, warm, steps_.data());
  if (!tiles_) lists_.emplace(cache, graph, setup.range, job_.weighted);
}

template <class Word>
void ShardRanker<Word>::launch(int first, int count, const RankTotals& last) {
  RankStep* steps = steps_.data() + 1;
  if (first > 0) {
    steps_.fill_bytes(0);
    gpu_.copy(&steps->totals, &last, sizeof last);
  }
  if (tiles_)
    return launch_iterations(
        gpu_, &tiles_->tiles(), state_,
        {.first = first, .count = count, .steps = steps, .stop_below = job_.stop_below});
  for (int i = 0; i < count; ++i) {
    const Burst one{
        .first = first + i, .count = 1, .steps = steps + i, .stop_below = job_.stop_below};
    lists_->add(state_, one);
    launch_iterations(gpu_, nullptr, state_, one);
  }
}

template <class Word>
void ShardRanker<Word>::take_shares(const ShardRanker& other, int next_iteration) const {
  const auto shares =
      next_iteration % 2 == 0 ? &ShardRanker::even_shares_ : &ShardRanker::odd_shares_;
  const VertexRange range = other.state_.own;
  (this->*shares).copy_from(range.first, other.*shares, range.first, range.size());
}

template <class Word>
void ShardRanker<Word>::take_ranks(const ShardRanker& other) const {
  const VertexRange range = other.state_.own;
  ranks_.copy_from(range.first, other.ranks_, range.first, range.size());
}

template <class Word>
void ShardRanker<Word>::write_scores(std::vector<double> room, PageRankResult& result) {
  // On a full GPU, the scores need the memory of the partitions that were pinned.
  lists_.reset();
  DeviceArray<double> scores = scores_of(ranks_, places());
  if (job_.top) {
    result.top = highest_scores(scores, *job_.top, state_.out_degrees, places());
  } else if (room.empty()) {
    gpu_.download(scores.data(), scores.size(), result.scores);
  } else {
    cache_.uploader.copy_back(scores.data(), std::as_writable_bytes(std::span(room)));
    result.scores = std::move(room);
  }
  keep_scores(cache_, job_, std::move(scores));
}

template class ShardRanker<CompactWord>;
template class ShardRanker<ExactWord>;

}  // namespace edgeloam::query
