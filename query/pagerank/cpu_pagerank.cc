#include "query/pagerank/cpu_pagerank.h"

#include <algorithm>
#include <array>
#include <atomic>

#include <utility>
#include <vector>

#include "query/pagerank/edge_sweep.h"
#include "query/pagerank/out_weights.h"
#include "query/pagerank/update_ranks.h"
#include "query/read/list_scanner.h"
#include "storage/base/parallel.h"

namespace edgeloam::query {
namespace {

using storage::EdgeArrays;

constexpr std::size_t kRunVertices = 4096;

struct RankPlan {
  unsigned threads;
  std::uint64_t window_bytes = 0;  // 0 for mapped edges
  std::shared_ptr<const CoreTiles> tiles{};
};

// An iteration has rounds that add up shares, one for each edge type and one for the tiles, and a
// last one that updates vertices.
template <class Word, class Share>
class CpuRanker {
 public:
  CpuRanker(const storage::Graph& graph, const RankJob& job, const RankPlan& plan)
      : graph_(graph),
        job_(job),
        threads_(plan.threads),
        tiles_(plan.tiles),
        degrees_(out_degrees(graph)),
        ranks_(degrees_.size()),
        shares_(degrees_.size()),
        incoming_(degrees_.size()),
        totals_(threads_) {
    if (!tiles_) graph.release_pages();
    if (job.weighted) out_weights_ = out_weights(graph, threads_, plan.window_bytes);
    for (std::size_t vertex = 0; vertex < out_weights_.size(); ++vertex) {
      if (degrees_[vertex] != kRemovedVertex) degrees_[vertex] = out_weights_[vertex] > 0 ? 1 : 0;
    }
    for (const storage::EdgeSet& edges : graph.edge_sets()) {
      PendingEdges pending(edges);
      for (EdgeDelta& delta : pending.deltas) {
        if (tiles_)
          delta.source = tiles_->place_of(job.type_starts[edges.source_type] + delta.source);
      }
      sweeps_.emplace_back(tiles_ ? nullptr : edges.in.get(), std::move(pending),
                           plan.window_bytes);
    }
    if (tiles_) tile_sums_ = LargeArray<std::uint64_t>(std::size_t{threads_} * CoreTiles::kSlots);
    for (unsigned i = 0; i < threads_; ++i)
      buffers_.push_back(plan.window_bytes != 0 ? std::make_unique<WindowBuffer>() : nullptr);
  }

  PageRankResult run() {
    set_first_ranks();
    if (job_.goes_on(iterations_, last_))
      parallel_rounds(
          threads_, threads_, [&](std::size_t worker) { work(worker); },
          [&] { return end_round(); });
    shares_ = {};
    incoming_ = {};
    sweeps_.clear();
    return job_.result<Word>(graph_, ranks_.span(), iterations_, last_);
  }

 private:
  void work(std::size_t worker) {
    if (round_ == sweeps_.size()) {
      if constexpr (std::is_same_v<Share, Word>) {
        for (std::size_t tile = 0; tiles_ && (tile = next_task_++) < tiles_->tile_count();)
          tiles_->add(tile, shares_.data(), &tile_sums_[worker * CoreTiles::kSlots],
                      incoming_.data());
      }
      return;
    }
    if (round_ > sweeps_.size()) {
      for (std::size_t first = 0; (first = next_task_++ * kRunVertices) < ranks_.size();)
        update(first, totals_[worker]);
      return;
    }
    const storage::EdgeSet& edges = graph_.edges(static_cast<int>(round_));
    const Share* shares = shares_.data() + (tiles_ ? 0 : job_.type_starts[edges.source_type]);
    for (std::size_t task = 0; (task = next_task_++) < sweeps_[round_].task_count();)
      sweeps_[round_].run(task, shares, incoming_.data() + job_.type_starts[edges.target_type],
                          buffers_[worker].get());
  }

  bool end_round() {
    next_task_ = 0;
    if (++round_ == sweeps_.size() && !tiles_) ++round_;
    if (round_ <= sweeps_.size() + 1) return true;
    round_ = 0;
    last_ = {};
    for (RankTotals& own : totals_) {
      last_.change += std::exchange(own.change, 0);
      last_.dangling += std::exchange(own.dangling, 0);
    }
    job_.report(++iterations_);
    return job_.goes_on(iterations_, last_);
  }

  void set_share(std::size_t vertex, Word share) {
    if constexpr (std::is_same_v<Share, double>) {
      shares_[vertex] =
          degrees_[vertex] == 1 ? static_cast<double>(share) / out_weights_[vertex] : 0;
    } else {
      shares_[tiles_ ? tiles_->place_of(vertex) : vertex] = share;
    }
  }

  void set_first_ranks() {
    const bool warm = job_.warm_ranks(graph_, incoming_.span());
    auto teleport = job_.teleports.begin();
    for (std::size_t vertex = 0; vertex < ranks_.size(); ++vertex) {
      std::uint64_t units = job_.teleports.empty() ? job_.rule.initial_rank() : 0;
      if (warm) {
        units = std::exchange(incoming_[vertex], 0);
      } else if (teleport != job_.teleports.end() && std::cmp_equal(teleport->vertex, vertex)) {
        units = RankRule::part_of(job_.rule.total_units, teleport++->weight);
      }
      set_share(vertex, job_.rule.update(units, 0, degrees_[vertex], ranks_[vertex], last_));
    }
  }

  void update(std::size_t first, RankTotals& into) {
    const std::size_t end = std::min(first + kRunVertices, ranks_.size());
    std::array<Word, kRunVertices> shares;
    RankTotals totals = into;
    const auto update_range = [&](std::size_t from, std::size_t to, std::uint64_t base) {
      update_ranks(job_.rule, base,
                   VertexRun<Word>{.count = to - from,
                                   .incoming = incoming_.data() + from,
                                   .out_degrees = degrees_.data() + from,
                                   .ranks = ranks_.data() + from,
                                   .shares = shares.data() + (from - first)},
                   totals);
    };
    std::size_t done = first;
    for (auto teleport = std::ranges::lower_bound(job_.teleports, static_cast<Index>(first), {},
                                                  &Teleport::vertex);
         teleport != job_.teleports.end() && std::cmp_less(teleport->vertex, end); ++teleport) {
      update_range(done, teleport->vertex, 0);
      done = teleport->vertex + 1;
      update_range(done - 1, done,
                   RankRule::part_of(job_.rule.spread_rank(last_.dangling), teleport->weight));
    }
    update_range(done, end, job_.teleports.empty() ? job_.rule.base_rank(last_.dangling) : 0);
    std::fill(incoming_.data() + first, incoming_.data() + end, 0);
    for (std::size_t vertex = first; vertex < end; ++vertex)
      set_share(vertex, shares[vertex - first]);
    into = totals;
  }

  const storage::Graph& graph_;
  const RankJob& job_;
  unsigned threads_;
  std::shared_ptr<const CoreTiles> tiles_;
  std::vector<std::uint32_t> degrees_;  // 1 or 0 where edges are weighted
  std::vector<double> out_weights_;
  LargeArray<std::uint64_t> tile_sums_;  // by worker
  LargeArray<Word> ranks_;
  LargeArray<Share> shares_;
  LargeArray<std::uint64_t> incoming_;
  std::vector<EdgeSweep<Share>> sweeps_;
  std::vector<std::unique_ptr<WindowBuffer>> buffers_;
  std::vector<RankTotals> totals_;  // by worker

  std::size_t round_ = 0;
  std::atomic<std::size_t> next_task_ = 0;
  int iterations_ = 0;
  RankTotals last_;
};

template <class Word, class Share>
PageRankResult rank_with(const storage::Graph& graph, const RankJob& job, const Budget& budget,
                         CoreTileCache& cache) {
  const std::uint64_t vertices = job.type_starts.back();
  std::uint64_t fixed = graph.pending_bytes() +
                        vertices * (sizeof(Word) + sizeof(Share) + sizeof(std::uint64_t) +
                                    sizeof(std::uint32_t) + (job.weighted ? sizeof(double) : 0));
  std::uint64_t edge_bytes = 0;
  std::uint64_t out_offsets = 0;
  for (const storage::EdgeSet& edges : graph.edge_sets()) {
    edge_bytes += edges.in->array_bytes(EdgeSweep<Share>::kArrays);
    fixed += edges.in->offset_bytes();
    out_offsets += edges.out->offset_bytes();
  }
  fixed += edge_bytes / 1024;  // the checksums

  constexpr std::uint64_t kEdgesPerThread = 1 << 15;
  RankPlan plan{.threads = static_cast<unsigned>(std::min<std::uint64_t>(
                    budget.threads, (graph.edge_count() + vertices) / kEdgesPerThread + 1))};
  if (fixed + out_offsets + edge_bytes + CoreTiles::most_bytes(graph, plan.threads) >
      budget.memory_bytes) {
    cache.release();
  } else if (!job.weighted && job.max_iterations > 3 && CoreTiles::pays_for(graph)) {
    plan.tiles = cache.tiles_of(graph, plan.threads);
  }
  if (fixed + edge_bytes > budget.memory_bytes) {
    plan.window_bytes = window_bytes_within(budget.memory_bytes);
    std::uint64_t buffer = 0;
    for (const storage::EdgeSet& edges : graph.edge_sets()) {
      buffer =
          std::max(buffer, buffer_bytes(*edges.in, EdgeSweep<Share>::kArrays, plan.window_bytes));
      if (job.weighted)
        buffer =
            std::max(buffer, buffer_bytes(*edges.out, EdgeArrays::kWeights, plan.window_bytes));
    }
    // Its windows grow with the budget.
    if (fixed + buffer > budget.memory_bytes)
      budget.require(fixed + std::max(buffer, window_bytes_within(2 * (fixed + buffer))),
                     "PageRank on this graph");
    plan.threads = static_cast<unsigned>(
        std::min<std::uint64_t>(plan.threads, (budget.memory_bytes - fixed) / buffer));
  }
  return CpuRanker<Word, Share>(graph, job, plan).run();
}

}  // namespace

PageRankResult cpu_pagerank(const storage::Graph& graph, const RankJob& job, const Budget& budget,
                            CoreTileCache& cache) {
  PageRankResult result = job.weighted ? rank_with<ExactWord, double>(graph, job, budget, cache)
                          : job.exact
                              ? rank_with<ExactWord, ExactWord>(graph, job, budget, cache)
                              : rank_with<CompactWord, CompactWord>(graph, job, budget, cache);
  result.device = DeviceKind::kCpu;
  return result;
}

}  // namespace edgeloam::query
