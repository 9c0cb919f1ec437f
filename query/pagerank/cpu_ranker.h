#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "query/pagerank/rank_job.h"
#include "query/pagerank/update_ranks.h"
#include "query/traverse/traverser.h"

namespace edgeloam::query {

/// The vertices that one process ranks.
struct RankedVertices {
  /// Where edges are weighted, it is 1 or 0 by `out_weights`. kRemovedVertex leaves one out.
  LargeArray<std::uint32_t> degrees;
  std::vector<double> out_weights;
};

/// Of all the job's vertices, by index. A shard knows only those of its own.
RankedVertices ranked_vertices(const storage::Graph& graph, const RankJob& job,
                               const Runtime& runtime, Workers workers);

/// An iteration adds up the shares along all edges, and then updates each vertex. `Sums` has:
///
///   place(first, shares)   takes the shares of some vertices, from many threads
///   publish(totals)        follows that for all, and returns the totals of the whole graph
///   add(incoming)          adds what each vertex gets
template <class Word, class Share, class Sums>
class CpuRanker {
 public:
  /// The teleports are the job's, as far as they are among those vertices.
  CpuRanker(const RankJob& job, Traverser& graph, Sums& sums, const RankedVertices& vertices,
            std::span<const Jump> teleports)
      : job_(job),
        graph_(graph),
        sums_(sums),
        vertices_(vertices),
        teleports_(teleports),
        ranks_(vertices.degrees.size()),
        incoming_(ranks_.size()),
        totals_(graph.threads()) {}

  /// For a run that starts from given ranks.
  std::span<std::uint64_t> first_units() { return incoming_.span(); }

  /// Returns each vertex's rank, and concludes the result.
  LargeArray<Word> run(bool has_first_units, PageRankResult& result) {
    set_first_ranks(has_first_units);
    int iterations = 0;
    while (job_.goes_on(iterations, last_)) {
      sums_.add(incoming_.data());
      update_all([&](std::size_t first, std::size_t end, RankTotals& totals) {
        update(first, end, totals);
      });
      job_.report(++iterations);
    }
    job_.conclude(iterations, last_, result);
    return std::move(ranks_);
  }

 private:
  static constexpr std::size_t kRunVertices = 4096;

  void update_all(auto update_run) {
    graph_.for_ranges(ranks_.size(), kRunVertices,
                      [&](std::size_t first, std::size_t end, unsigned thread) {
                        RankTotals totals = totals_[thread];
                        update_run(first, end, totals);
                        totals_[thread] = totals;
                      });
    RankTotals sum;
    for (RankTotals& own : totals_) sum += std::exchange(own, {});
    last_ = sums_.publish(sum);
  }

  void set_shares(std::size_t first, std::span<const Word> shares) {
    if constexpr (std::is_same_v<Share, double>) {
      std::array<double, kRunVertices> by_weight;
      for (std::size_t i = 0; i < shares.size(); ++i) {
        by_weight[i] = vertices_.degrees[first + i] == 1
                           ? static_cast<double>(shares[i]) / vertices_.out_weights[first + i]
                           : 0;
      }
      sums_.place(first, std::span<const double>(by_weight).first(shares.size()));
    } else {
      sums_.place(first, shares);
    }
  }

  void set_first_ranks(bool are_given) {
    if (!are_given) {
      for (const auto& [vertex, weight] : teleports_)
        incoming_[vertex] = RankRule::part_of(job_.rule.total_units, weight);
    }
    const std::uint64_t even = are_given || !job_.teleports.empty() ? 0 : job_.rule.initial_rank();
    update_all([&](std::size_t first, std::size_t end, RankTotals& totals) {
      std::array<Word, kRunVertices> shares;
      for (std::size_t vertex = first; vertex < end; ++vertex) {
        const std::uint64_t units = even + std::exchange(incoming_[vertex], 0);
        shares[vertex - first] =
            job_.rule.update(units, 0, vertices_.degrees[vertex], ranks_[vertex], totals);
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
                                   .out_degrees = vertices_.degrees.data() + from,
                                   .ranks = ranks_.data() + from,
                                   .shares = shares.data() + (from - first)},
                   totals);
    };
    std::size_t done = first;
    for (auto teleport = std::ranges::lower_bound(teleports_, first, {}, &Jump::vertex);
         teleport != teleports_.end() && teleport->vertex < end; ++teleport) {
      update_range(done, teleport->vertex, 0);
      done = teleport->vertex + 1;
      update_range(done - 1, done,
                   RankRule::part_of(job_.rule.spread_rank(last_.dangling), teleport->weight));
    }
    update_range(done, end, job_.teleports.empty() ? job_.rule.base_rank(last_.dangling) : 0);
    std::fill(incoming_.data() + first, incoming_.data() + end, 0);
    set_shares(first, std::span(shares).first(end - first));
  }

  const RankJob& job_;
  Traverser& graph_;
  Sums& sums_;
  const RankedVertices& vertices_;
  std::span<const Jump> teleports_;
  LargeArray<Word> ranks_;
  LargeArray<std::uint64_t> incoming_;
  std::vector<RankTotals> totals_;  // by thread
  RankTotals last_;
};

/// Calls rank.template operator()<Word, Share>() with the types that the job needs.
template <class Rank>
auto with_rank_types(const RankJob& job, Rank rank) {
  return job.weighted ? rank.template operator()<ExactWord, double>()
         : job.exact  ? rank.template operator()<ExactWord, ExactWord>()
                      : rank.template operator()<CompactWord, CompactWord>();
}

}  // namespace edgeloam::query
