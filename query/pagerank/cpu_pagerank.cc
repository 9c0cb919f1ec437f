#include "query/pagerank/cpu_pagerank.h"

#include <algorithm>
#include <array>
#include <atomic>

#include <utility>
#include <vector>

#include "query/pagerank/edge_sweep.h"
#include "query/pagerank/out_weights.h"
#include "query/pagerank/update_ranks.h"
#include "storage/read/list_scanner.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::query {
namespace {

using storage::EdgeArrays;

constexpr std::size_t kRunVertices = 4096;

struct RankPlan {
  const Runtime& runtime;
  LastRanks& last_ranks;
  Workers workers;
  std::uint64_t window_bytes = 0;  // 0 for mapped edges
  std::shared_ptr<const CoreTiles> tiles{};
};

// An iteration has rounds that add up shares, one for each edge type and one for the tiles, and a
// last one that updates vertices.
template <class Word, class Share>
class CpuRanker {
 public:
  CpuRanker(const storage::Graph& graph, const RankJob& job, const RankPlan& plan)
      : job_(job),
        graph_(graph),
        last_ranks_(plan.last_ranks),
        memory_(plan.runtime.memory()),
        workers_(plan.workers),
        threads_(workers_.count),
        tiles_(plan.tiles),
        degrees_(out_degrees(graph, job)),
        ranks_(degrees_.size()),
        shares_(degrees_.size()),
        incoming_(degrees_.size()),
        totals_(threads_) {
    for (const storage::EdgeSet& edges : graph.edge_sets()) {
      if (!tiles_ && !plan.runtime.memory().admit(edges.out->pages(EdgeArrays::kOffsets)))
        edges.out->release(EdgeArrays::kOffsets);
    }
    if (job.weighted) out_weights_ = out_weights(graph, plan.runtime);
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
      buffers_.push_back(plan.window_bytes != 0 ? std::make_unique<storage::WindowBuffer>()
                                                : nullptr);
  }

  PageRankResult run() {
    set_first_ranks();
    if (job_.goes_on(iterations_, last_))
      workers_.for_rounds(
          threads_, [&](std::size_t worker) { work(worker); }, [&] { return end_round(); });
    shares_ = {};
    incoming_ = {};
    sweeps_.clear();
    last_ranks_.keep<Word>(job_, ranks_.span(), memory_);
    return job_.result<Word>(ranks_.span(), iterations_, last_);
  }

 private:
  std::size_t take_task() {
    check_cancelled();
    return next_task_++;
  }

  void work(std::size_t worker) {
    if (round_ == sweeps_.size()) {
      if constexpr (std::is_same_v<Share, Word>) {
        for (std::size_t tile = 0; tiles_ && (tile = take_task()) < tiles_->tile_count();)
          tiles_->add(tile, shares_.data(), &tile_sums_[worker * CoreTiles::kSlots],
                      incoming_.data());
      }
      return;
    }
    if (round_ > sweeps_.size()) {
      for (std::size_t first = 0; (first = take_task() * kRunVertices) < ranks_.size();)
        update(first, totals_[worker]);
      return;
    }
    const storage::EdgeSet& edges = graph_.edges(static_cast<int>(round_));
    const Share* shares = shares_.data() + (tiles_ ? 0 : job_.type_starts[edges.source_type]);
    for (std::size_t task = 0; (task = take_task()) < sweeps_[round_].task_count();)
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
    const bool warm = job_.is_warm ? last_ranks_.start(job_, incoming_.span())
                                   : job_.start_ranks(incoming_.span());
    auto teleport = job_.teleports.begin();
    for (std::size_t vertex = 0; vertex < ranks_.size(); ++vertex) {
      std::uint64_t units = job_.teleports.empty() ? job_.rule.initial_rank() : 0;
      if (warm) {
        units = std::exchange(incoming_[vertex], 0);
      } else if (teleport != job_.teleports.end() && teleport->vertex == vertex) {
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
    for (auto teleport = std::ranges::lower_bound(job_.teleports, first, {}, &Jump::vertex);
         teleport != job_.teleports.end() && teleport->vertex < end; ++teleport) {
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

  const RankJob& job_;
  const storage::Graph& graph_;
  LastRanks& last_ranks_;
  MemoryPool& memory_;
  Workers workers_;
  unsigned threads_;
  std::shared_ptr<const CoreTiles> tiles_;
  std::vector<std::uint32_t> degrees_;  // 1 or 0 where edges are weighted
  std::vector<double> out_weights_;
  LargeArray<std::uint64_t> tile_sums_;  // by worker
  LargeArray<Word> ranks_;
  LargeArray<Share> shares_;
  LargeArray<std::uint64_t> incoming_;
  std::vector<EdgeSweep<Share>> sweeps_;
  std::vector<std::unique_ptr<storage::WindowBuffer>> buffers_;
  std::vector<RankTotals> totals_;  // by worker

  std::size_t round_ = 0;
  std::atomic<std::size_t> next_task_ = 0;
  int iterations_ = 0;
  RankTotals last_;
};

template <class Word, class Share>
PageRankResult rank_with(const storage::Graph& graph, const RankJob& job, const Runtime& runtime,
                         const std::shared_ptr<CoreTileCache>& cache, LastRanks& last) {
  const std::uint64_t vertices = job.type_starts.back();
  std::uint64_t fixed = vertices * (sizeof(Word) + sizeof(Share) + sizeof(std::uint64_t) +
                                    sizeof(std::uint32_t) + (job.weighted ? sizeof(double) : 0));
  for (const storage::EdgeSet& edges : graph.edge_sets()) {
    fixed += edges.in->array_bytes(EdgeSweep<Share>::kArrays) / 1024;  // the checksums
  }
  fixed += graph.pending_bytes() / 16;  // as deltas
  const auto pages = [&](unsigned in_arrays, unsigned out_arrays) {
    std::vector<Cache> all;
    for (const storage::EdgeSet& edges : graph.edge_sets())
      all = edges.out->pages(out_arrays,
                             edges.in->pages(in_arrays | EdgeArrays::kOffsets, std::move(all)));
    return all;
  };
  constexpr std::uint64_t kEdgesPerThread = 1 << 15;
  RankPlan plan{
      .runtime = runtime,
      .last_ranks = last,
      .workers = runtime.workers().at_most((graph.edge_count() + vertices) / kEdgesPerThread + 1)};

  // On tiles, on mapped lists, or on lists that are read again in each iteration.
  MemoryPool& memory = runtime.memory();
  std::vector<Demand> plans;
  const bool may_tile = !job.weighted && job.max_iterations > 3 && CoreTiles::pays_for(graph);
  if (may_tile) {
    plans.push_back(
        {.least = fixed, .caches = pages(0, EdgeArrays::kNeighbors | EdgeArrays::kOffsets)});
    plans[0].caches.emplace_back(cache, CoreTiles::most_bytes(graph, plan.workers.count));
  }
  plans.push_back({.least = fixed, .caches = pages(EdgeSweep<Share>::kArrays, 0)});
  const std::size_t from_disk = plans.size();
  const std::uint64_t window = storage::window_bytes_within(memory.limit());
  std::uint64_t buffer = 0;
  if (!memory.has_room_for(plans.back())) {
    for (const storage::EdgeSet& edges : graph.edge_sets())
      buffer =
          std::max(buffer, storage::buffer_bytes(*edges.in, EdgeSweep<Share>::kArrays, window));
    plans.push_back({.least = fixed + buffer,
                     .wish = fixed + plan.workers.count * buffer,
                     .caches = pages(0, 0)});
    // Its windows grow with the budget, so the amount in a refusal must allow for that.
    if (const std::uint64_t least = plans.back().least_alone(); least > memory.most())
      plans.back().least += std::max(buffer, storage::window_bytes_within(2 * least)) - buffer;
  }
  const Reservation granted = memory.reserve("PageRank on this graph", plans);
  if (may_tile && granted.plan() == 0) plan.tiles = cache->tiles_of(graph, plan.workers);
  if (granted.plan() == from_disk) {
    plan.window_bytes = window;
    plan.workers = plan.workers.at_most((granted.bytes() - fixed) / buffer);
  }
  return CpuRanker<Word, Share>(graph, job, plan).run();
}

}  // namespace

PageRankResult cpu_pagerank(const storage::Graph& graph, const RankJob& job, const Runtime& runtime,
                            const std::shared_ptr<CoreTileCache>& cache, LastRanks& last) {
  PageRankResult result =
      job.weighted ? rank_with<ExactWord, double>(graph, job, runtime, cache, last)
      : job.exact  ? rank_with<ExactWord, ExactWord>(graph, job, runtime, cache, last)
                   : rank_with<CompactWord, CompactWord>(graph, job, runtime, cache, last);
  result.device = DeviceKind::kCpu;
  return result;
}

}  // namespace edgeloam::query
