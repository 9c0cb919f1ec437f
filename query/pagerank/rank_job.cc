#include "query/pagerank/rank_job.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "storage/base/fail.h"

namespace edgeloam {
namespace query {
namespace {

// An average edge carries about 2^25 units: enough that rounding stays well under the default
// tolerance, and few enough that the GPU's 32-bit sums seldom carry.
constexpr int kShareBits = 25;
constexpr int kMinCompactBits = 40;
constexpr int kMaxCompactBits = 57;
constexpr int kExactBits = 62;
// Rounding errors pile up by 1 / (1 - damping).
constexpr double kCompactResolution = 1e-7;

void check_options(const PageRankOptions& options) {
  if (!(options.damping >= 0 && options.damping < 1)) {
    fail(ErrorCode::kInvalidArgument, "the damping must be at least 0 and below 1, not {}",
         options.damping);
  }
  if (!(options.tolerance > 0)) {
    fail(ErrorCode::kInvalidArgument, "the tolerance must be above 0, not {}", options.tolerance);
  }
  if (const int count = options.iterations.value_or(options.max_iterations); count < 0) {
    fail(ErrorCode::kInvalidArgument, "the number of iterations must be at least 0, not {}", count);
  }
}

}  // namespace

RankJob::RankJob(const storage::Graph& graph, const PageRankOptions& options)
    : max_iterations(options.iterations.value_or(options.max_iterations)) {
  check_options(options);
  const int size_bits = static_cast<int>(std::bit_width(graph.edge_count() + graph.vertex_count()));
  const int compact_bits = std::max(size_bits + kShareBits, kMinCompactBits);
  exact = compact_bits > kMaxCompactBits ||
          std::min(options.tolerance, 1e-6) * (1 - options.damping) < kCompactResolution;
  const int bits = exact ? kExactBits : compact_bits;
  rule = {.total_units = std::uint64_t{1} << bits,
          .vertices = std::max(graph.vertex_count(), 1U),
          .damping = options.damping};
  // No change in L1 is above 2.
  tolerance_units =
      static_cast<std::uint64_t>(std::ceil(std::ldexp(std::min(options.tolerance, 3.0), bits)));
  stop_below = options.iterations ? 0 : tolerance_units;
}

template <class Word>
PageRankResult RankJob::result(std::span<const Word> ranks, int iterations,
                               const RankTotals& last) const {
  PageRankResult result{.iterations = iterations,
                        .converged = iterations > 0 && last.change < tolerance_units};
  std::uint64_t total = 0;
  for (const Word rank : ranks) total += unpack(rank);
  if (total == 0) total = 1;  // every vertex was removed
  result.scores.reserve(ranks.size());
  for (const Word rank : ranks) {
    result.scores.push_back(static_cast<double>(unpack(rank)) / static_cast<double>(total));
  }
  return result;
}

template PageRankResult RankJob::result(std::span<const CompactWord>, int, const RankTotals&) const;
template PageRankResult RankJob::result(std::span<const ExactWord>, int, const RankTotals&) const;

std::vector<std::uint32_t> out_degrees(const storage::Graph& graph) {
  std::vector<std::uint32_t> degrees(graph.index_count());
  const storage::LiveAdjacency lists = graph.adjacency(Direction::kOut);
  for (const auto& partition : lists.sealed.partitions()) {
    const auto offsets = partition->offsets().all();
    std::transform(offsets.begin() + 1, offsets.end(), offsets.begin(),
                   degrees.begin() + partition->first_vertex(), std::minus());
  }
  lists.overlay.for_each(
      [&](storage::Vertex vertex, auto edits) { degrees[vertex] = edits.back().live_end; });
  for (const storage::Vertex vertex : graph.removed()) degrees[vertex] = kRemovedVertex;
  return degrees;
}

std::vector<EdgeDelta> pending_deltas(const storage::Graph& graph) {
  std::vector<EdgeDelta> deltas;
  graph.adjacency(Direction::kIn).overlay.for_each([&](storage::Vertex target, auto edits) {
    for (std::size_t i = 0; i + 1 < edits.size(); ++i) {
      deltas.push_back({.target = target,
                        .source = edits[i].neighbor,
                        .copies = std::int64_t{edits[i].added} - edits[i].removed(edits[i + 1])});
    }
  });
  return deltas;
}

}  // namespace query

std::vector<Index> top_k(std::span<const double> scores, std::size_t count) {
  std::vector<Index> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  const auto higher = [&](Index a, Index b) {
    return scores[a] != scores[b] ? scores[a] > scores[b] : a < b;
  };
  const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::min(count, order.size()));
  std::nth_element(order.begin(), end, order.end(), higher);
  std::sort(order.begin(), end, higher);
  return {order.begin(), end};
}

}  // namespace edgeloam
