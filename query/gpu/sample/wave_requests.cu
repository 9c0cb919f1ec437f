#include "query/gpu/sample/wave_requests.h"

#include <algorithm>

#include "query/gpu/cuda/primitives.h"
#include "query/sample/job/batch_limit.h"

namespace edgeloam::query {
namespace {

// `first_seeds` is null where no row is there twice, and `seed_windows` where there are none.
void write_requests(const LevelRequests& level, WaveRows::View rows,
                    const std::uint32_t* first_seeds, const TimeWindow* seed_windows) {
  for_each(
      level.origins.gpu(), level.origins.size(),
      [=, all = level.segments.data(), count = static_cast<std::uint32_t>(level.segments.size()),
       from = level.origins.data(), out = level.requests.data()] __device__(std::size_t i) {
        const std::uint32_t number =
            first_not(1U, count, [&](std::uint32_t at) { return all[at].first_request <= i; }) - 1;
        const WaveSegment& segment = all[number];
        const std::uint32_t row = segment.first_row + (i - segment.first_request);
        const std::uint64_t key = rows.keys[row];
        HopRequest request = segment.usual;
        if (low_half(key) - segment.own_start < segment.own_count &&
            (first_seeds == nullptr || first_seeds[row] == row))
          request.vertex = low_half(key) - segment.own_start;
        if (rows.seed_batches != nullptr) request.seed = high_half(key) - segment.first_seed;
        if (seed_windows != nullptr)
          request.window = request.window.within(seed_windows[high_half(key)]);
        out[i] = request;
        from[i] = halves(number, row);
      });
}

}  // namespace

LevelRequests requests_of(const SampleJob& job, const Wave& wave, std::size_t level, bool whole) {
  const GpuContext& gpu = wave.rows.gpu();
  const SampleRule& rule = job.rule();
  const std::vector<std::uint64_t>& rows = wave.rows.level_starts()[level];
  LevelRequests made;
  made.firsts.push_back(0);
  std::vector<WaveSegment> segments;
  for (std::size_t batch = 0; batch < wave.seeds.size(); ++batch) {
    for (const Route& route : rule.routes) {
      if (!whole && route.selections[level].fanout == 0) continue;
      HopRequest usual = blank_request(rule, job.batch_number(wave.first_batch + batch),
                                       whole ? 0 : level, route.edge_type);
      usual.batch = static_cast<std::uint16_t>(batch);
      if (whole) usual.fanout = Selection::kAll;
      segments.push_back(
          {.usual = usual,
           .first_request = made.firsts.back(),
           .first_row = static_cast<std::uint32_t>(rows[batch]),
           .first_seed = static_cast<std::uint32_t>(wave.rows.level_starts()[0][batch]),
           .own_start = rule.type_starts[route.own_type],
           .own_count = rule.type_starts[route.own_type + 1] - rule.type_starts[route.own_type],
           .neighbor_start = rule.type_starts[route.neighbor_type]});
      made.groups.push_back((batch * rule.routes.size() + route.edge_type) * edge_levels(rule) +
                            level);
      made.firsts.push_back(made.firsts.back() + rows[batch + 1] - rows[batch]);
    }
  }
  check_batch_size({.rows = static_cast<double>(std::max(made.firsts.back(), wave.rows.size()))});
  made.segments = {gpu, segments};
  made.origins = {gpu, made.firsts.back()};
  made.requests = {gpu, made.firsts.back()};
  const bool may_repeat = level == 0 && !job.links() && !rule.options.disjoint;
  const auto first_seeds = may_repeat ? wave.rows.first_seeds() : DeviceArray<std::uint32_t>();
  write_requests(made, wave.rows.view(), first_seeds.data(), wave.seed_windows.data());
  return made;
}

}  // namespace edgeloam::query
