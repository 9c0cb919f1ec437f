#include "query/pagerank/cpu_pagerank.h"

#include <atomic>

#include "query/pagerank/cpu_ranker.h"
#include "query/pagerank/out_weights.h"
#include "query/traverse/edge_sums.h"

namespace edgeloam::query {
namespace {

template <class Share>
struct WholeSums {
  void place(std::size_t first, std::span<const Share> some) {
    edges.place(first, some, shares.data());
  }
  static RankTotals publish(const RankTotals& totals) { return totals; }
  void add(std::uint64_t* incoming) { edges.add(shares.data(), incoming); }

  EdgeSums<Share> edges;
  LargeArray<Share> shares;
};

template <class Word>
std::vector<double> scores_from(const LargeArray<Word>& ranks, Traverser& graph) {
  constexpr std::size_t kStep = 4096;
  std::atomic<std::uint64_t> sum = 0;
  graph.for_ranges(ranks.size(), kStep, [&](std::size_t first, std::size_t end, unsigned) {
    std::uint64_t units = 0;
    for (; first < end; ++first) units += unpack(ranks[first]);
    sum += units;
  });
  std::vector<double> all;
  all.reserve(ranks.size());
  graph.prepare(all.data(), ranks.size() * sizeof(double));
  all.resize(ranks.size());
  graph.for_ranges(all.size(), kStep,
                   [&, total = sum.load()](std::size_t first, std::size_t end, unsigned) {
                     for (; first < end; ++first)
                       all[first] = score_of(unpack(ranks[first]), total);
                   });
  return all;
}

template <class Word, class Share>
PageRankResult rank_with(const storage::Graph& graph, const RankJob& job, const Runtime& runtime,
                         const std::shared_ptr<CoreTileCache>& cache, LastRanks& last) {
  const ListRoutes routes(graph, all_edge_types(graph.schema()), job.weighted);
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
  PageRankResult result;
  LargeArray<Word> ranks;
  {
    WholeSums<Share> sums{
        EdgeSums<Share>(traverser, plan.has_tiles ? cache->tiles_of(graph, plan.workers) : nullptr),
        LargeArray<Share>(job.type_starts.back())};
    const RankedVertices vertices = ranked_vertices(graph, job, runtime, plan.workers);
    traverser.reserve(needs.array_bytes);
    CpuRanker<Word, Share, WholeSums<Share>> ranker(job, traverser, sums, vertices, job.teleports);
    const bool is_given = last.start(job, ranker.first_units());
    if (job.max_iterations > 1) sums.edges.keep_what_fits();
    ranks = ranker.run(is_given, result);
  }
  std::vector<double> scores = scores_from(ranks, traverser);
  last.keep(job, scores, runtime.memory());
  job.give_scores(std::move(scores), result);
  return result;
}

}  // namespace

RankedVertices ranked_vertices(const storage::Graph& graph, const RankJob& job,
                               const Runtime& runtime, Workers workers) {
  RankedVertices all{LargeArray<std::uint32_t>(job.type_starts.back()), {}};
  if (job.weighted) {
    all.out_weights = out_weights(graph, runtime);
    for (std::size_t vertex = 0; vertex < all.out_weights.size(); ++vertex)
      all.degrees[vertex] = all.out_weights[vertex] > 0 ? 1 : 0;
  } else {
    for (const storage::EdgeSet& edges : graph.edge_sets()) {
      const storage::LiveAdjacency lists = edges.adjacency(Direction::kOut);
      std::uint32_t* const own = all.degrees.data() + job.type_starts[edges.source_type];
      add_sealed_degrees(lists.sealed, own, workers);
      lists.overlay.for_each([&](storage::Vertex vertex, const storage::EditedList& list) {
        own[vertex] += list.edits().back().next_live() - list.edits().back().next_position();
      });
      if (!runtime.memory().admit(lists.sealed.pages(storage::EdgeArrays::kOffsets)))
        lists.sealed.release(storage::EdgeArrays::kOffsets);
    }
  }
  for (const storage::Vertex vertex : job.left_out) all.degrees[vertex] = kRemovedVertex;
  return all;
}

PageRankResult cpu_pagerank(const storage::Graph& graph, const RankJob& job, const Runtime& runtime,
                            const std::shared_ptr<CoreTileCache>& cache, LastRanks& last) {
  PageRankResult result = with_rank_types(job, [&]<class Word, class Share>() {
    return rank_with<Word, Share>(graph, job, runtime, cache, last);
  });
  result.device = DeviceKind::kCpu;
  return result;
}

}  // namespace edgeloam::query
