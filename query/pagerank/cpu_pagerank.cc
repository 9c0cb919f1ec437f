#include "query/pagerank/cpu_pagerank.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "query/pagerank/update_ranks.h"
#include "storage/base/mapping.h"
#include "storage/base/parallel.h"

namespace edgeloam::query {
namespace {

using storage::Vertex;

constexpr std::uint32_t kTaskEdges = 1 << 16;
constexpr std::uint32_t kTaskVertices = 1 << 12;

// A thread's unit of work: consecutive targets, in one partition or newer than all.
struct Task {
  const storage::Partition* partition = nullptr;
  std::span<const std::uint32_t> offsets{};
  Vertex first_vertex = 0;
  std::uint32_t vertex_count = 0;
  std::span<const EdgeDelta> deltas{};
  RankTotals totals{};
};

std::vector<Task> plan_tasks(const storage::Graph& graph, std::span<const EdgeDelta> deltas) {
  const storage::Adjacency& in_edges = graph.adjacency(Direction::kIn).sealed;
  std::vector<Task> tasks;
  for (const auto& partition : in_edges.partitions()) {
    const auto offsets = partition->offsets().all();
    std::uint32_t first = 0;
    for (std::uint32_t end = 1; end < offsets.size(); ++end) {
      if (offsets[end] - offsets[first] < kTaskEdges && end - first < kTaskVertices &&
          end + 1 < offsets.size())
        continue;
      tasks.push_back({.partition = partition.get(),
                       .offsets = offsets.subspan(first, end - first + 1),
                       .first_vertex = partition->first_vertex() + first,
                       .vertex_count = end - first});
      first = end;
    }
  }
  for (Vertex first = in_edges.vertex_count(); first < graph.index_count();
       first += tasks.back().vertex_count) {
    tasks.push_back({.first_vertex = first,
                     .vertex_count = std::min(kTaskVertices, graph.index_count() - first)});
  }
  for (Task& task : tasks) {
    const auto end = std::ranges::lower_bound(deltas, task.first_vertex + task.vertex_count, {},
                                              &EdgeDelta::target);
    task.deltas = {deltas.begin(), end};
    deltas = {end, deltas.end()};
  }
  return tasks;
}

// Keeps one running sum over all the edges, of which each list's sum is a difference, so no branch
// depends on a list's length. Prefetched loads measured faster than gather instructions.
template <class Word>
void sum_lists(const Task& task, const Word* shares, std::uint64_t* list_sums) {
  constexpr std::size_t kBlockEdges = 1024;
  constexpr std::size_t kLookAhead = 128;
  const auto offsets = task.offsets;
  const auto sources =
      task.partition->neighbors().slice(offsets.front(), offsets.back() - offsets.front());

  std::array<std::uint64_t, kBlockEdges + 1> running{};
  std::uint64_t before_list = 0;
  std::size_t list = 0;
  for (std::size_t done = 0; list + 1 < offsets.size();) {
    const std::size_t count = std::min(kBlockEdges, sources.size() - done);
    const Vertex* block = sources.data() + done;
    const Vertex* ahead = block + std::min(kLookAhead, sources.size() - done - count);
    std::uint64_t sum = running[0];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      __builtin_prefetch(shares + ahead[i]);
      running[i + 1] = sum += unpack(shares[block[i]]);
    }
    const std::size_t block_start = offsets.front() + done;
    for (; list + 1 < offsets.size() && offsets[list + 1] - block_start <= count; ++list) {
      const std::uint64_t after_list = running[offsets[list + 1] - block_start];
      list_sums[list] = after_list - std::exchange(before_list, after_list);
    }
    running[0] = sum;
    done += count;
  }
}

template <class Word>
class CpuRanker {
 public:
  CpuRanker(const storage::Graph& graph, const RankJob& job, unsigned threads)
      : job_(job),
        threads_(threads),
        deltas_(pending_deltas(graph)),
        tasks_(plan_tasks(graph, deltas_)),
        degrees_(out_degrees(graph)),
        ranks_(graph.index_count()),
        shares_(graph.index_count()),
        next_shares_(graph.index_count()) {}

  PageRankResult run() {
    RankTotals totals;
    const std::uint64_t initial = job_.rule.initial_rank();
    for (std::size_t vertex = 0; vertex < ranks_.size(); ++vertex) {
      shares_[vertex] = job_.rule.update(initial, 0, degrees_[vertex], ranks_[vertex], totals);
    }
    int iterations = 0;
    if (job_.goes_on(iterations, totals)) {
      parallel_rounds(
          threads_, tasks_.size(),
          [&](std::size_t task) {
            tasks_[task].totals = pull(tasks_[task], job_.rule.base_rank(totals.dangling));
          },
          [&] {
            totals = finish_iteration();
            return job_.goes_on(++iterations, totals);
          });
    }
    return job_.result<Word>(ranks_.span(), iterations, totals);
  }

 private:
  RankTotals finish_iteration() {
    std::swap(shares_, next_shares_);
    RankTotals totals;
    for (const Task& task : tasks_) {
      totals.change += task.totals.change;
      totals.dangling += task.totals.dangling;
    }
    return totals;
  }

  RankTotals pull(const Task& task, std::uint64_t base) {
    std::array<std::uint64_t, kTaskVertices> incoming{};
    if (task.partition != nullptr) sum_lists<Word>(task, shares_.data(), incoming.data());
    for (const EdgeDelta& delta : task.deltas) __builtin_prefetch(&shares_[delta.source]);
    for (const EdgeDelta& delta : task.deltas)
      incoming[delta.target - task.first_vertex] += delta.copies * unpack(shares_[delta.source]);
    RankTotals totals;
    update_ranks(job_.rule, base,
                 VertexRun<Word>{.count = task.vertex_count,
                                 .incoming = incoming.data(),
                                 .out_degrees = &degrees_[task.first_vertex],
                                 .ranks = &ranks_[task.first_vertex],
                                 .shares = &next_shares_[task.first_vertex]},
                 totals);
    return totals;
  }

  const RankJob& job_;
  unsigned threads_;
  std::vector<EdgeDelta> deltas_;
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
  budget.require(graph.index_count() * kBytesPerVertex, "PageRank on this graph");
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
