#include "query/gpu/sample/wave.h"

#include <algorithm>

#include "query/gpu/cuda/primitives.h"
#include "query/sample/job/batch_limit.h"

namespace edgeloam::query {
namespace {

// What the requests of one batch and edge type have in common.
struct WaveSegment {
  HopRequest usual;
  std::uint64_t first_request;
  std::uint32_t first_row;
  std::uint32_t first_seed;
  Vertex own_start;
  Vertex own_count;
  Vertex neighbor_start;
};

std::vector<WaveSegment> segments_of(const SampleJob& job, const Wave& wave,
                                     std::span<const int> edge_types, std::uint64_t& requests) {
  const SampleRule& rule = job.rule();
  const std::vector<std::uint64_t>& frontier = wave.rows.level_starts().back();
  const std::size_t hop = wave.hops.size();
  std::vector<WaveSegment> segments;
  for (std::size_t batch = 0; batch < wave.seeds.size(); ++batch) {
    for (const int type : edge_types) {
      const Route& route = rule.routes[type];
      segments.push_back(
          {.usual = blank_request(rule, job.batch_number(wave.first_batch + batch), hop, type),
           .first_request = requests,
           .first_row = static_cast<std::uint32_t>(frontier[batch]),
           .first_seed = static_cast<std::uint32_t>(wave.rows.level_starts()[0][batch]),
           .own_start = rule.type_starts[route.own_type],
           .own_count = rule.type_starts[route.own_type + 1] - rule.type_starts[route.own_type],
           .neighbor_start = rule.type_starts[route.neighbor_type]});
      requests += frontier[batch + 1] - frontier[batch];
    }
  }
  return segments;
}

// `first_seeds` is null after the first hop, and `seed_windows` where there are none.
DeviceArray<HopRequest> make_requests(const DeviceArray<WaveSegment>& segments, WaveRows::View rows,
                                      const std::uint32_t* first_seeds,
                                      const TimeWindow* seed_windows, const Keys& origins) {
  DeviceArray<HopRequest> requests(origins.gpu(), origins.size());
  for_each(
      origins.gpu(), origins.size(),
      [=, all = segments.data(), count = static_cast<std::uint32_t>(segments.size()),
       from = origins.data(), out = requests.data()] __device__(std::size_t i) {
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
  return requests;
}

// Before the draws, only their total is known. That settles the limit for a wave of one batch.
void check_draws(const SampleJob& job, const Wave& wave, std::uint64_t total) {
  if (wave.seeds.size() == 1) {
    check_batch_size({.edges = static_cast<double>(wave.edge_counts[0] + total)},
                     job.options().max_edges);
  } else if (total > 2 * kWaveWork) {
    throw Error(ErrorCode::kOutOfMemory, "too many draws at once");
  }
}

WaveHop expand(const SampleJob& job, ShardedSampler& sampler, const TimeWindow* seed_windows,
               Wave& wave) {
  const GpuContext& gpu = sampler.gpu();
  WaveHop hop;
  for (const Route& route : job.rule().routes) {
    if (route.selections[wave.hops.size()].fanout != 0) hop.edge_types.push_back(route.edge_type);
  }
  std::uint64_t request_count = 0;
  const std::vector<WaveSegment> own_segments =
      segments_of(job, wave, hop.edge_types, request_count);
  check_batch_size({.rows = static_cast<double>(std::max(request_count, wave.rows.size()))});
  const DeviceArray<WaveSegment> segments(gpu, own_segments);
  const DeviceArray<std::uint32_t> first_seeds =
      wave.hops.empty() ? wave.rows.first_seeds() : DeviceArray<std::uint32_t>();
  hop.origins = {gpu, request_count};
  HopDraws drawn = sampler.draw(
      make_requests(segments, wave.rows.view(), first_seeds.data(), seed_windows, hop.origins),
      [&](std::uint64_t total) { check_draws(job, wave, total); });

  const Keys keys = wave.rows.with_room_for(drawn.neighbors.size());
  for_each(gpu, drawn.neighbors.size(),
           [all = keys.data(), old = wave.rows.size(), origins = hop.origins.data(),
            of = segments.data(), requests = drawn.requests.data(),
            neighbors = drawn.neighbors.data()] __device__(std::size_t draw) {
             const std::uint64_t origin = origins[requests[draw]];
             all[old + draw] = halves(high_half(all[low_half(origin)]),
                                      of[high_half(origin)].neighbor_start + neighbors[draw]);
           });
  std::vector<std::uint64_t> first_requests;
  first_requests.reserve(own_segments.size() + 1);
  for (const WaveSegment& segment : own_segments) first_requests.push_back(segment.first_request);
  first_requests.push_back(request_count);
  hop.segment_starts = pick(drawn.starts, first_requests);
  std::vector<std::uint64_t> draw_starts;
  for (std::size_t batch = 0; batch <= wave.seeds.size(); ++batch)
    draw_starts.push_back(hop.segment_starts[batch * hop.edge_types.size()]);
  for (std::size_t batch = 0; batch < wave.seeds.size(); ++batch) {
    wave.edge_counts[batch] += draw_starts[batch + 1] - draw_starts[batch];
    check_batch_size({.edges = static_cast<double>(wave.edge_counts[batch])},
                     job.options().max_edges);
  }
  hop.neighbor_rows = wave.rows.absorb(keys, draw_starts);
  hop.requests = std::move(drawn.requests);
  hop.ids = std::move(drawn.ids);
  return hop;
}

}  // namespace

Wave sample_wave(const SampleJob& job, ShardedSampler& sampler, std::size_t first_batch,
                 std::vector<BatchSeeds> seeds) {
  std::vector<Vertex> vertices;
  std::vector<TimeWindow> windows;
  std::vector<std::uint64_t> starts{0};
  for (const BatchSeeds& own : seeds) {
    vertices.insert(vertices.end(), own.vertices.begin(), own.vertices.end());
    windows.insert(windows.end(), own.windows.begin(), own.windows.end());
    starts.push_back(vertices.size());
  }
  Wave wave{.first_batch = first_batch,
            .seeds = std::move(seeds),
            .rows = {sampler.gpu(), vertices, starts, job.options().disjoint},
            .hops = {},
            .edge_counts = std::vector<std::uint64_t>(starts.size() - 1)};
  const DeviceArray<TimeWindow> seed_windows(sampler.gpu(), windows);
  while (wave.hops.size() < job.rule().hops)
    wave.hops.push_back(expand(job, sampler, seed_windows.data(), wave));
  return wave;
}

}  // namespace edgeloam::query
