#include "query/gpu/sample/wave.h"

#include "query/gpu/cuda/primitives.h"
#include "query/gpu/sample/wave_requests.h"
#include "query/sample/job/batch_limit.h"

namespace edgeloam::query {
namespace {

// Before the draws, only their total is known. That settles the limit for a wave of one batch.
void check_draws(const SampleJob& job, const Wave& wave, std::uint64_t total) {
  if (wave.seeds.size() == 1) {
    check_batch_size({.edges = static_cast<double>(wave.edge_counts[0] + total)},
                     job.options().max_edges);
  } else if (total > 2 * kWaveWork) {
    throw Error(ErrorCode::kOutOfMemory, "too many draws at once");
  }
}

WaveHop expand(const SampleJob& job, ShardedSampler& sampler, Wave& wave) {
  LevelRequests level = requests_of(job, wave, wave.hops.size(), /*whole=*/false);
  ShardedSampler::Drawn drawn =
      sampler.draw(level.requests, {.can_be_fewer = wave.seeds.size() > 1}, level.firsts,
                   [&](std::uint64_t total) { check_draws(job, wave, total); });
  level.requests = {};
  const Keys keys = wave.rows.with_room_for(drawn.neighbors.size());
  for_each(sampler.gpu(), drawn.neighbors.size(),
           [all = keys.data(), old = wave.rows.size(), origins = level.origins.data(),
            of = level.segments.data(), requests = drawn.requests.data(),
            neighbors = drawn.neighbors.data()] __device__(std::size_t draw) {
             const std::uint64_t origin = origins[requests[draw]];
             all[old + draw] = halves(high_half(all[low_half(origin)]),
                                      of[high_half(origin)].neighbor_start + neighbors[draw]);
           });
  std::vector<std::uint64_t> draw_starts;
  for (std::size_t batch = 0; batch <= wave.seeds.size(); ++batch)
    draw_starts.push_back(drawn.picked[batch * level.groups.size() / wave.seeds.size()]);
  for (std::size_t batch = 0; batch < wave.seeds.size(); ++batch)
    count_edges(job, wave, batch, draw_starts[batch + 1] - draw_starts[batch]);
  return {.groups = std::move(level.groups),
          .segment_starts = std::move(drawn.picked),
          .origins = std::move(level.origins),
          .requests = std::move(drawn.requests),
          .neighbor_rows = wave.rows.absorb(keys, draw_starts),
          .ids = std::move(drawn.ids)};
}

Exclusions links_of(const SampleJob& job, const std::vector<BatchSeeds>& seeds) {
  Exclusions links;
  for (const BatchSeeds& own : seeds) {
    for (const Route& route : job.rule().routes) {
      const auto found = own.excluded.find(route.edge_type);
      links.add(found != own.excluded.end() ? found->second : std::span<const Exclusion>());
    }
  }
  return links;
}

}  // namespace

void count_edges(const SampleJob& job, Wave& wave, std::size_t batch, std::uint64_t edges) {
  wave.edge_counts[batch] += edges;
  check_batch_size({.edges = static_cast<double>(wave.edge_counts[batch])},
                   job.options().max_edges);
}

Wave sample_wave(const SampleJob& job, ShardedSampler& sampler, std::size_t first_batch,
                 std::vector<BatchSeeds> seeds) {
  std::vector<Vertex> vertices;
  std::vector<TimeWindow> windows;
  std::vector<std::uint64_t> starts{0};
  vertices.reserve(seeds.size() * seeds[0].vertices.size());
  for (const BatchSeeds& own : seeds) {
    vertices.insert(vertices.end(), own.vertices.begin(), own.vertices.end());
    windows.insert(windows.end(), own.windows.begin(), own.windows.end());
    starts.push_back(vertices.size());
  }
  if (job.excludes_link_edges()) sampler.exclude_links(links_of(job, seeds));
  const SampleRule& rule = job.rule();
  Wave wave{
      .first_batch = first_batch,
      .seeds = std::move(seeds),
      .rows = {sampler.gpu(), rule.type_starts.back(), vertices, starts, rule.options.disjoint},
      .seed_windows = {sampler.gpu(), windows},
      .hops = {},
      .edge_counts = std::vector<std::uint64_t>(starts.size() - 1)};
  if (sample_lone_batch(job, sampler, wave)) return wave;
  while (wave.hops.size() < rule.hops) wave.hops.push_back(expand(job, sampler, wave));
  if (rule.options.subgraph == SubgraphKind::kInduced) induce_edges(job, sampler, wave);
  if (rule.options.subgraph == SubgraphKind::kBidirectional) add_reverses(job, wave);
  return wave;
}

}  // namespace edgeloam::query
