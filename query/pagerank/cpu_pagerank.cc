#include "query/pagerank/cpu_pagerank.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <utility>
#include <vector>

#include "query/pagerank/out_weights.h"
#include "query/pagerank/update_ranks.h"
#include "query/traverse/edge_sums.h"

namespace edgeloam::query {
namespace {

constexpr std::size_t kRunVertices = 4096;

// An iteration adds up the shares along all edges, and then updates each vertex.
template <class Word, class Share>
class CpuRanker {
 public:
  CpuRanker(const RankJob& job, Traverser& graph, std::shared_ptr<const CoreTiles> tiles,
            std::vector<double> out_weights)
      : job_(job),
        graph_(graph),
        sums_(std::make_unique<EdgeSums<Share>>(graph, std::move(tiles))),
        out_weights_(std::move(out_weights)),
        degrees_(job.type_starts.back()),
        ranks_(degrees_.size()),
        shares_(degrees_.size()),
        incoming_(degrees_.size()),
        totals_(graph.threads()) {}

  void count_out_edges(MemoryPool& memory) {
    for (const ListRoute& route : graph_.routes().of(Follow::kOut)) {
      if (job_.weighted) break;
      const auto& partitions = route.lists.sealed.partitions();
      graph_.crew().for_each(partitions.size(), [&](std::size_t task, unsigned /*thread*/) {
        const auto offsets = partitions[task]->offsets().all();
        std::uint32_t* own = &degrees_[route.own_start + partitions[task]->first_vertex()];
        for (std::size_t i = 0; i + 1 < offsets.size(); ++i) own[i] += offsets[i + 1] - offsets[i];
      });
      route.lists.overlay.for_each([&](storage::Vertex vertex, const storage::EditedList& list) {
        degrees_[route.own_start + vertex] +=
            list.edits().back().next_live() - list.edits().back().next_position();
      });
      if (!memory.admit(route.lists.sealed.pages(storage::EdgeArrays::kOffsets)))
        route.lists.sealed.release(storage::EdgeArrays::kOffsets);
    }
    for (std::size_t vertex = 0; vertex < out_weights_.size(); ++vertex)
      degrees_[vertex] = out_weights_[vertex] > 0 ? 1 : 0;
    for (const storage::Vertex vertex : job_.left_out) degrees_[vertex] = kRemovedVertex;
  }

  PageRankResult run(LastRanks& last_ranks, MemoryPool& memory) {
    set_first_ranks(last_ranks);
    if (job_.max_iterations > 1) sums_->keep_what_fits();
    int iterations = 0;
    while (job_.goes_on(iterations, last_)) {
      sums_->add(shares_.data(), incoming_.data());
      update_all([&](std::size_t first, std::size_t end, RankTotals& totals) {
        update(first, end, totals);
      });
      job_.report(++iterations);
    }
    sums_.reset();
    shares_ = {};
    incoming_ = {};
    std::vector<double> all = scores();
    last_ranks.keep(job_, all, memory);
    return job_.result(std::move(all), iterations, last_);
  }

 private:
  void for_runs(std::size_t count, auto visit) { graph_.for_ranges(count, kRunVertices, visit); }

  void update_all(auto update_run) {
    for_runs(ranks_.size(), [&](std::size_t first, std::size_t end, unsigned thread) {
      RankTotals totals = totals_[thread];
      update_run(first, end, totals);
      totals_[thread] = totals;
    });
    last_ = {};
    for (RankTotals& own : totals_) {
      last_.change += std::exchange(own.change, 0);
      last_.dangling += std::exchange(own.dangling, 0);
    }
  }

  void set_shares(std::size_t first, std::span<const Word> shares) {
    if constexpr (std::is_same_v<Share, double>) {
      for (std::size_t vertex = first; const Word share : shares) {
        shares_[vertex] =
            degrees_[vertex] == 1 ? static_cast<double>(share) / out_weights_[vertex] : 0;
        ++vertex;
      }
    } else {
      sums_->place(first, shares, shares_.data());
    }
  }

  void set_first_ranks(const LastRanks& last_ranks) {
    const bool warm = job_.is_warm ? last_ranks.start(job_, incoming_.span())
                                   : job_.start_ranks(incoming_.span());
    for (const auto& [vertex, weight] : job_.teleports) {
      if (!warm) incoming_[vertex] = RankRule::part_of(job_.rule.total_units, weight);
    }
    const std::uint64_t even = warm || !job_.teleports.empty() ? 0 : job_.rule.initial_rank();
    update_all([&](std::size_t first, std::size_t end, RankTotals& totals) {
      std::array<Word, kRunVertices> shares;
      for (std::size_t vertex = first; vertex < end; ++vertex) {
        const std::uint64_t units = even + std::exchange(incoming_[vertex], 0);
        shares[vertex - first] =
            job_.rule.update(units, 0, degrees_[vertex], ranks_[vertex], totals);
      }
      set_shares(first, std::span(shares).first(end - first));
    });
  }

  void update(std::size_t first, std::size_t end, RankTotals& totals) {
    std::array<Word, kRunVertices> shares;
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
    set_shares(first, std::span(shares).first(end - first));
  }

  std::vector<double> scores() {
    std::atomic<std::uint64_t> sum = 0;
    for_runs(ranks_.size(), [&](std::size_t first, std::size_t end, unsigned /*thread*/) {
      std::uint64_t units = 0;
      for (; first < end; ++first) units += unpack(ranks_[first]);
      sum += units;
    });
    std::vector<double> all;
    all.reserve(ranks_.size());
    graph_.prepare(all.data(), ranks_.size() * sizeof(double));
    all.resize(ranks_.size());
    for_runs(all.size(), [&, total = sum.load()](std::size_t first, std::size_t end, unsigned) {
      for (; first < end; ++first) all[first] = score_of(unpack(ranks_[first]), total);
    });
    return all;
  }

  const RankJob& job_;
  Traverser& graph_;
  std::unique_ptr<EdgeSums<Share>> sums_;
  std::vector<double> out_weights_;
  LargeArray<std::uint32_t> degrees_;  // 1 or 0 where edges are weighted
  LargeArray<Word> ranks_;
  LargeArray<Share> shares_;
  LargeArray<std::uint64_t> incoming_;
  std::vector<RankTotals> totals_;  // by thread
  RankTotals last_;
};

template <class Word, class Share>
PageRankResult rank_with(const storage::Graph& graph, const RankJob& job, const Runtime& runtime,
                         const std::shared_ptr<CoreTileCache>& cache, LastRanks& last) {
  std::vector<int> types(graph.edge_sets().size());
  std::iota(types.begin(), types.end(), 0);
  const ListRoutes routes(graph, types, job.weighted);
  const std::uint64_t vertex_bytes = sizeof(Word) + sizeof(Share) + sizeof(std::uint64_t) +
                                     sizeof(std::uint32_t) + (job.weighted ? sizeof(double) : 0);
  TraversalNeeds needs{
      .work = "PageRank on this graph",
      .array_bytes = job.type_starts.back() * vertex_bytes + EdgeSums<Share>::bytes_for(graph),
      .only_sums = true};
  if (!job.weighted && job.max_iterations > 3 && CoreTiles::pays_for(graph)) {
    needs.tiles.emplace(
        cache, CoreTiles::most_bytes(graph, traversal_workers(routes, runtime, true).count));
  }
  Traverser traverser(graph, routes, needs, runtime);
  const TraversalPlan& plan = traverser.plan();
  CpuRanker<Word, Share> ranker(job, traverser,
                                plan.has_tiles ? cache->tiles_of(graph, plan.workers) : nullptr,
                                job.weighted ? out_weights(graph, runtime) : std::vector<double>());
  traverser.reserve(needs.array_bytes);
  ranker.count_out_edges(runtime.memory());
  return ranker.run(last, runtime.memory());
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
