#include "query/gpu/gpu_ranker.h"

#include <algorithm>
#include <array>

#include "storage/base/arithmetic.h"
#include "storage/base/mapping.h"

namespace edgeloam::query {

template <class Word>
PageRankResult GpuRanker<Word>::run(const DeviceGraph& graph, const RankJob& job,
                                    const CudaStream& stream) {
  // The stopping test runs on the device, so the host waits only once for this many iterations.
  constexpr int kBurst = 32;
  std::array<RankTotals, kBurst + 1> totals{};

  const std::size_t vertices = graph.indices;
  ranks_.assign_bytes(vertices, 0, stream);
  shares_.assign_bytes(round_up(graph.places, kWindowSources), 0, stream);
  sums_.assign_bytes(vertices, 0, stream);
  totals_.assign_bytes(totals.size(), 0, stream);
  const RankState<Word> state{
      .rule = job.rule, .ranks = ranks_.data(), .shares = shares_.data(), .sums = sums_.data()};
  launch_first_ranks(graph, state, totals_.data(), stream);

  int iterations = 0;
  RankTotals last;
  while (job.goes_on(iterations, last)) {
    if (iterations > 0) {
      totals = {last};
      totals_.assign(totals, stream);
    }
    const int burst = std::min(kBurst, job.max_iterations - iterations);
    for (int i = 0; i < burst; ++i) {
      launch_iteration(graph, state, totals_.data() + i, iterations + i == 0 ? 0 : job.stop_below,
                       stream);
    }
    totals_.copy_to(totals, stream);
    for (int i = 1; i <= burst && job.goes_on(iterations, last); ++i, ++iterations)
      last = totals.at(i);
  }

  const LargeArray<Word> ranks(vertices);
  ranks_.copy_to(ranks.span(), stream);
  return job.result<Word>(ranks.span(), iterations, last);
}

template class GpuRanker<CompactWord>;
template class GpuRanker<ExactWord>;

}  // namespace edgeloam::query
