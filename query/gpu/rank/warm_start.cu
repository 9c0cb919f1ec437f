#include "query/gpu/rank/warm_start.h"

#include <algorithm>

#include "query/gpu/cuda/primitives.h"

namespace edgeloam::query {
namespace {

// As RankJob::spread_scores(), but for rounding.
bool spread_last_scores(const RankJob& job, const LastScores& last, const RankInputs& inputs,
                        const std::uint32_t* places, const Keys& ranks) {
  const GpuContext& gpu = ranks.gpu();
  const DeviceArray<double> copy(gpu, &last.scores.gpu() == &gpu ? 0 : last.scores.size());
  copy.copy_from(0, last.scores, 0, copy.size());
  const DeviceArray<double>& scores = copy.size() != 0 ? copy : last.scores;
  const DeviceArray<Vertex> last_starts(gpu, last.type_starts);
  const IndexMap earlier = index_map(inputs.changes->type_starts, last_starts);
  const Keys sum = zeros<std::uint64_t>(gpu, 1);
  const std::size_t threads = std::min<std::size_t>(divide_up(ranks.size(), 16), 1 << 16);
  for_each(gpu, threads,
           [=, rule = job.rule, count = ranks.size(), from = scores.data(), to = ranks.data(),
            degrees = inputs.out_degrees.data(), total = sum.data()] __device__(std::size_t first) {
             std::uint64_t units = 0;
             for (std::size_t vertex = first; vertex < count; vertex += threads) {
               const std::uint32_t place = place_of(places, vertex);
               const std::uint32_t index = earlier(vertex);
               if (degrees[place] == kRemovedVertex) continue;
               units += to[place] = index == IndexMap::kMissing
                                        ? rule.initial_rank()
                                        : RankRule::part_of(rule.total_units, from[index]);
             }
             add_to(total, units);
           });
  const std::uint64_t total = last_of(sum);
  for_each(gpu, total != 0 ? ranks.size() : 0,
           [=, all = job.rule.total_units, to = ranks.data()] __device__(std::size_t place) {
             to[place] = RankRule::part_of(all, score_of(to[place], total));
           });
  return total != 0;
}

}  // namespace

std::shared_ptr<const LastScores> last_scores(PartitionCache& cache, const RankJob& job) {
  return job.is_warm
             ? cache.kept.find<LastScores>(key_for(Derived::kLastRanks, nullptr, job.settings))
             : nullptr;
}

void keep_scores(PartitionCache& cache, const RankJob& job, DeviceArray<double> scores) {
  PinningCache::Key key = key_for(Derived::kLastRanks, nullptr, job.settings);
  cache.kept.evict_variants(key, key.size() - 1, /*itself_too=*/true);
  const std::uint64_t bytes = scores.bytes();
  if (cache.kept.bytes() + bytes > cache.kept.budget()) return;
  cache.kept.insert(std::move(key),
                    std::make_shared<LastScores>(
                        LastScores{.type_starts = job.type_starts, .scores = std::move(scores)}),
                    bytes, cache.lasting_origin);
}

bool set_warm_start(const RankJob& job, const LastScores* last, const RankInputs& inputs,
                    const std::uint32_t* places, const Keys& ranks) {
  if (last != nullptr) return spread_last_scores(job, *last, inputs, places, ranks);
  std::vector<std::uint64_t> units(job.start.empty() ? 0 : ranks.size());
  return job.start_ranks(units) && set_first_units(units, places, ranks);
}

bool set_first_units(const std::vector<std::uint64_t>& units, const std::uint32_t* places,
                     const Keys& ranks) {
  if (units.empty()) return false;
  const Keys by_index(ranks.gpu(), units);
  for_each(ranks.gpu(), ranks.size(),
           [=, from = by_index.data(), to = ranks.data()] __device__(std::size_t vertex) {
             to[place_of(places, vertex)] = from[vertex];
           });
  return true;
}

}  // namespace edgeloam::query
