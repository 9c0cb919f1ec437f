// The edges of a wave's subgraphs, where those are more than what was drawn.
#include <bit>
#include <numeric>

#include "query/gpu/sample/row_table.h"
#include "query/gpu/sample/wave_requests.h"
#include "query/sample/job/batch_limit.h"

namespace edgeloam::query {
namespace {

// It has an origin for each edge.
WaveHop room_for_edges(const GpuContext& gpu, std::size_t count, bool with_ids) {
  WaveHop edges;
  edges.origins = {gpu, count};
  edges.neighbor_rows = {gpu, count};
  edges.ids = {gpu, with_ids ? count : 0};
  return edges;
}

// Those of the draws whose neighbors are rows. The requests are the level's, from `first` on.
WaveHop edges_among_rows(const HopDraws& drawn, const LevelRequests& level, std::size_t first,
                         RowTable::View table) {
  const GpuContext& gpu = drawn.starts.gpu();
  const std::size_t count = drawn.neighbors.size();
  const Keys kept(gpu, count + 1);
  std::uint64_t* before = kept.data();
  std::uint32_t* rows = drawn.neighbors.data();
  const std::uint64_t* origins = level.origins.data() + first;
  const std::uint32_t* requests = drawn.requests.data();
  for_each(gpu, kept.size(), [=, segments = level.segments.data()] __device__(std::size_t i) {
    if (i < count) {
      const std::uint64_t origin = origins[requests[i]];
      rows[i] = table.find(halves(high_half(table.keys[low_half(origin)]),
                                  segments[high_half(origin)].neighbor_start + rows[i]));
    }
    before[i] = i < count && rows[i] != RowTable::kNoPlace ? 1 : 0;
  });
  sum_before(kept);
  WaveHop edges = room_for_edges(gpu, last_of(kept), drawn.ids.size() != 0);
  for_each(
      gpu, count,
      [=, ids = drawn.ids.data(), to = edges.origins.data(), to_rows = edges.neighbor_rows.data(),
       to_ids = edges.ids.data()] __device__(std::size_t i) {
        if (rows[i] == RowTable::kNoPlace) return;
        to[before[i]] = origins[requests[i]];
        to_rows[before[i]] = rows[i];
        if (ids != nullptr) to_ids[before[i]] = ids[i];
      });
  return edges;
}

// Whole lists are far more than what stays of them, so they are read some at a time.
void induce_level(const SampleJob& job, ShardedSampler& sampler, Wave& wave, std::size_t number,
                  RowTable::View table) {
  const LevelRequests level = requests_of(job, wave, number, /*whole=*/true);
  const std::size_t types = job.rule().routes.size();
  for (std::size_t first = 0, step = level.requests.size(); first < level.requests.size();) {
    check_cancelled();
    const DeviceArray<HopRequest> some(sampler.gpu(),
                                       std::min(step, level.requests.size() - first));
    some.copy_from(0, level.requests, first, some.size());
    const bool can_be_fewer = some.size() > 1;
    try {
      const HopDraws drawn =
          sampler.draw(some, {.ignores_weights = true, .can_be_fewer = can_be_fewer}, {some.size()},
                       [&](std::uint64_t total) {
                         if (total > kWaveWork && can_be_fewer)
                           throw Error(ErrorCode::kOutOfMemory, "too many lists at once");
                       });
      wave.hops.push_back(edges_among_rows(drawn, level, first, table));
      step *= drawn.neighbors.size() < kWaveWork / 4 ? 2 : 1;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kOutOfMemory || !can_be_fewer) throw;
      step = some.size() / 2;
      continue;
    }
    first += some.size();
    step = std::min(step, level.requests.size());
    WaveHop& edges = wave.hops.back();
    edges.groups = level.groups;
    edges.segment_starts = group_starts(edges.origins, edges.groups.size()).to_host();
    for (std::size_t batch = 0; batch < wave.seeds.size(); ++batch)
      count_edges(job, wave, batch,
                  edges.segment_starts[(batch + 1) * types] - edges.segment_starts[batch * types]);
    if (wave.seeds.size() > 1 &&
        std::reduce(wave.edge_counts.begin(), wave.edge_counts.end()) > 2 * kWaveWork)
      throw Error(ErrorCode::kOutOfMemory, "too many edges at once");
  }
}

// The drawn edges and then their reverses, each with its group in place of a segment.
WaveHop edges_both_ways(const SampleRule& rule, const Wave& wave, std::size_t drawn) {
  const GpuContext& gpu = wave.rows.gpu();
  WaveHop both = room_for_edges(gpu, 2 * drawn, rule.options.edge_ids);
  std::vector<std::uint32_t> reverses;
  reverses.reserve(rule.routes.size());
  for (const Route& route : rule.routes) reverses.push_back(route.reverse_type);
  std::vector<std::uint64_t> firsts;
  for (const auto& level : wave.rows.level_starts()) firsts.push_back(level[0]);
  const DeviceArray<std::uint32_t> reverse_types(gpu, reverses);
  const Keys first_rows(gpu, firsts);
  std::size_t done = 0;
  for (const WaveHop& hop : wave.hops) {
    const DeviceArray<std::uint32_t> groups(gpu, hop.groups);
    for_each(gpu, hop.neighbor_rows.size(),
             [=, from = hop.view(), group_of = groups.data(), reverse_of = reverse_types.data(),
              types = static_cast<std::uint32_t>(reverses.size()), level_rows = first_rows.data(),
              levels = static_cast<std::uint32_t>(firsts.size()), origins = both.origins.data(),
              rows = both.neighbor_rows.data(), ids = both.ids.data()] __device__(std::size_t i) {
               const std::uint32_t group = group_of[high_half(from.origin_of(i))];
               const std::uint32_t expanded = low_half(from.origin_of(i));
               const std::uint32_t neighbor = from.neighbor_rows[i];
               const std::uint32_t type = group / levels % types;
               origins[done + i] = halves(group, expanded);
               rows[done + i] = neighbor;
               origins[drawn + done + i] =
                   halves((group / levels - type + reverse_of[type]) * levels +
                              range_with(level_rows, levels, neighbor),
                          neighbor);
               rows[drawn + done + i] = expanded;
               if (ids != nullptr) ids[done + i] = ids[drawn + done + i] = from.ids[i];
             });
    done += hop.neighbor_rows.size();
  }
  return both;
}

// By group, expanded row and neighbor. Of edges with the same ends, the first stays.
WaveHop sorted_once_each(const WaveHop& all, std::size_t row_count, std::size_t groups) {
  const GpuContext& gpu = all.origins.gpu();
  const WaveHop::View from = all.view();
  const std::size_t count = all.origins.size();
  Keys order(gpu, count);
  for (int pass = 0; pass < 3; ++pass) {
    for_each(gpu, count, [=, keys = order.data()] __device__(std::size_t i) {
      const std::size_t edge = pass == 0 ? i : low_half(keys[i]);
      keys[i] = halves(
          pass == 0 ? from.neighbor_rows[edge] : low_half(from.origins[edge] >> (pass - 1) * 32),
          edge);
    });
    sort_keys(order, 32, std::bit_width(pass < 2 ? row_count : groups));
  }
  const Keys kept(gpu, count + 1);
  std::uint64_t* before = kept.data();
  const std::uint64_t* keys = order.data();
  for_each(gpu, kept.size(), [=] __device__(std::size_t i) {
    const auto differs = [&](std::uint32_t one, std::uint32_t other) {
      return from.origins[one] != from.origins[other] ||
             from.neighbor_rows[one] != from.neighbor_rows[other];
    };
    before[i] = i < count && (i == 0 || differs(low_half(keys[i]), low_half(keys[i - 1]))) ? 1 : 0;
  });
  sum_before(kept);
  WaveHop once = room_for_edges(gpu, last_of(kept), all.ids.size() != 0);
  for_each(gpu, count,
           [=, origins = once.origins.data(), rows = once.neighbor_rows.data(),
            ids = once.ids.data()] __device__(std::size_t i) {
             if (before[i] == before[i + 1]) return;
             origins[before[i]] = from.origins[low_half(keys[i])];
             rows[before[i]] = from.neighbor_rows[low_half(keys[i])];
             if (ids != nullptr) ids[before[i]] = from.ids[low_half(keys[i])];
           });
  return once;
}

}  // namespace

void induce_edges(const SampleJob& job, ShardedSampler& sampler, Wave& wave) {
  wave.hops.clear();
  wave.edge_counts.assign(wave.seeds.size(), 0);
  const RowTable table(wave.rows, wave.rows.view().keys, wave.rows.rows_by_batch());
  for_each(sampler.gpu(), wave.rows.size(),
           [rows = table.view()] __device__(std::size_t row) { rows.insert(row); });
  for (std::size_t level = 0; level <= job.rule().hops; ++level)
    induce_level(job, sampler, wave, level, table.view());
}

void add_reverses(const SampleJob& job, Wave& wave) {
  const std::size_t drawn = std::reduce(wave.edge_counts.begin(), wave.edge_counts.end());
  for (std::size_t batch = 0; batch < wave.seeds.size(); ++batch)
    count_edges(job, wave, batch, wave.edge_counts[batch]);
  if (2 * drawn > UINT32_MAX) throw Error(ErrorCode::kOutOfMemory, "too many edges to sort");
  const std::size_t groups = wave.seeds.size() * job.rule().routes.size() * edge_levels(job.rule());
  WaveHop edges =
      sorted_once_each(edges_both_ways(job.rule(), wave, drawn), wave.rows.size(), groups);
  edges.groups.resize(groups);
  std::iota(edges.groups.begin(), edges.groups.end(), 0);
  edges.segment_starts = group_starts(edges.origins, groups).to_host();
  wave.hops.clear();
  wave.hops.push_back(std::move(edges));
}

}  // namespace edgeloam::query
