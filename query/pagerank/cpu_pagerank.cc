#include "query/pagerank/cpu_pagerank.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "query/pagerank/gather_shares.h"
#include "storage/base/mapping.h"
#include "storage/base/parallel.h"

namespace edgeloam::query {
namespace {

using storage::Vertex;

// A thread's unit of work: consecutive targets in one partition.
struct Task {
  const storage::Partition* partition;
  std::span<const std::uint32_t> offsets;
  Vertex first_vertex;
  RankTotals totals;
};

std::vector<Task> plan_tasks(const storage::Adjacency& in_edges) {
  constexpr std::size_t kEdgesAndVertices = 1 << 17;
  std::vector<Task> tasks;
  for (const auto& partition : in_edges.partitions()) {
    const auto offsets = partition->offsets().all();
    std::uint32_t first = 0;
    for (std::uint32_t end = 1; end < offsets.size(); ++end) {
      if (std::size_t{offsets[end] - offsets[first]} + (end - first) < kEdgesAndVertices &&
          end + 1 < offsets.size()) {
        continue;
      }
      tasks.push_back({.partition = partition.get(),
                       .offsets = offsets.subspan(first, end - first + 1),
                       .first_vertex = partition->first_vertex() + first,
                       .totals = {}});
      first = end;
    }
  }
  return tasks;
}

template <class Word>
class CpuRanker {
 public:
  CpuRanker(const storage::Graph& graph, const RankJob& job, unsigned threads)
      : job_(job),
        threads_(threads),
        tasks_(plan_tasks(graph.adjacency(Direction::kIn))),
        degrees_(out_degrees(graph)),
        ranks_(graph.vertex_count()),
        shares_(graph.vertex_count()),
        next_shares_(graph.vertex_count()) {}

  PageRankResult run() {
    RankTotals totals;
    const std::uint64_t initial = job_.rule.initial_rank();
    for (std::size_t vertex = 0; vertex < ranks_.size(); ++vertex) {
      shares_[vertex] = job_.rule.update(initial, 0, degrees_[vertex], ranks_[vertex], totals);
    }
    int iterations = 0;
    while (job_.goes_on(iterations, totals)) {
      totals = iterate(job_.rule.base_rank(totals.dangling));
      ++iterations;
    }
    return job_.result<Word>(ranks_.span(), iterations, totals);
  }

 private:
  RankTotals iterate(std::uint64_t base) {
    parallel_for(threads_, tasks_.size(), [&](std::size_t task, unsigned /*worker*/) {
      tasks_[task].totals = pull(tasks_[task], base);
    });
    std::swap(shares_, next_shares_);
    RankTotals totals;
    for (const Task& task : tasks_) {
      totals.change += task.totals.change;
      totals.dangling += task.totals.dangling;
    }
    return totals;
  }

  RankTotals pull(const Task& task, std::uint64_t base) {
    constexpr std::size_t kBlockEdges = 2048;  // their sums stay in the first-level cache
    std::array<std::uint64_t, kBlockEdges + 1> sums{};
    const RankRule rule = job_.rule;
    const auto offsets = task.offsets;
    const auto edges =
        task.partition->neighbors().slice(offsets.front(), offsets.back() - offsets.front());

    RankTotals totals;
    std::uint64_t sum_before_list = 0;
    std::size_t list = 0;
    for (std::size_t done = 0; list + 1 < offsets.size();) {
      const auto block = edges.subspan(done, std::min(kBlockEdges, edges.size() - done));
      running_share_sums(block, shares_.span(), sums.data());
      const std::size_t block_start = offsets.front() + done;
      for (; list + 1 < offsets.size() && offsets[list + 1] - block_start <= block.size(); ++list) {
        const std::uint64_t sum = sums[offsets[list + 1] - block_start];
        const std::size_t vertex = task.first_vertex + list;
        next_shares_[vertex] = rule.update(base, sum - std::exchange(sum_before_list, sum),
                                           degrees_[vertex], ranks_[vertex], totals);
      }
      sums[0] = sums[block.size()];
      done += block.size();
    }
    return totals;
  }

  const RankJob& job_;
  unsigned threads_;
  std::vector<Task> tasks_;
  std::vector<std::uint32_t> degrees_;
  LargeArray<Word> ranks_;
  LargeArray<Word> shares_;
  LargeArray<Word> next_shares_;
};

template <class Word>
PageRankResult rank_with(const storage::Graph& graph, const RankJob& job, const Budget& budget) {
  constexpr std::uint64_t kBytesPerVertex =
      3 * sizeof(Word) + sizeof(std::uint32_t) + sizeof(double);
  budget.require(graph.vertex_count() * kBytesPerVertex, "PageRank on this graph");
  return CpuRanker<Word>(graph, job, budget.threads).run();
}

}  // namespace

PageRankResult cpu_pagerank(const storage::Graph& graph, const RankJob& job, const Budget& budget) {
  PageRankResult result = job.exact ? rank_with<ExactWord>(graph, job, budget)
                                    : rank_with<CompactWord>(graph, job, budget);
  result.device = DeviceKind::kCpu;
  return result;
}

}  // namespace edgeloam::query
