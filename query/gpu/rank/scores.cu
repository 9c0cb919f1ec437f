#include "query/gpu/rank/scores.h"

#include <algorithm>

#include "query/gpu/cuda/primitives.h"
#include "query/gpu/rank/rank_inputs.h"

namespace edgeloam::query {

template <class Word>
DeviceArray<double> scores_of(const DeviceArray<Word>& ranks, const std::uint32_t* places) {
  const GpuContext& gpu = ranks.gpu();
  const Keys sum = zeros<std::uint64_t>(gpu, 1);
  const Word* words = ranks.data();
  const std::size_t threads = std::min<std::size_t>(divide_up(ranks.size(), 16), 1 << 16);
  for_each(gpu, threads,
           [=, count = ranks.size(), total = sum.data()] __device__(std::size_t first) {
             std::uint64_t units = 0;
             for (std::size_t place = first; place < count; place += threads)
               units += unpack(words[place]);
             add_to(total, units);
           });
  DeviceArray<double> scores(gpu, ranks.size());
  for_each(gpu, scores.size(),
           [=, total = sum.data(), out = scores.data()] __device__(std::size_t vertex) {
             out[vertex] = score_of(unpack(words[place_of(places, vertex)]), *total);
           });
  return scores;
}

// The bits of a score rise with it. A stable sort by each half of them keeps ties by index.
std::vector<RankedVertex> highest_scores(const DeviceArray<double>& scores, std::size_t count,
                                         const std::uint32_t* out_degrees,
                                         const std::uint32_t* places) {
  const GpuContext& gpu = scores.gpu();
  const double* all = scores.data();
  Keys order(gpu, scores.size());
  for (const bool is_first : {true, false}) {
    for_each(gpu, order.size(), [=, keys = order.data()] __device__(std::size_t i) {
      const std::size_t vertex = is_first ? i : low_half(keys[i]);
      const bool removed = out_degrees[place_of(places, vertex)] == kRemovedVertex;
      const std::uint64_t falling =
          removed ? UINT64_MAX : INT64_MAX - __double_as_longlong(all[vertex]);
      keys[i] = halves(is_first ? low_half(falling) : high_half(falling), vertex);
    });
    sort_keys(order, 32, 32);
  }
  const DeviceArray<RankedVertex> top(gpu, count);
  for_each(gpu, count, [=, keys = order.data(), out = top.data()] __device__(std::size_t i) {
    out[i] = {.vertex = low_half(keys[i]), .score = all[low_half(keys[i])]};
  });
  return top.to_host();
}

template DeviceArray<double> scores_of(const DeviceArray<CompactWord>&, const std::uint32_t*);
template DeviceArray<double> scores_of(const DeviceArray<ExactWord>&, const std::uint32_t*);

}  // namespace edgeloam::query
