// Puts a wave's rows and edges into the order of Subgraph: by batch, then type, then hop.
#include <algorithm>
#include <bit>
#include <numeric>

#include "query/gpu/cuda/primitives.h"
#include "query/gpu/sample/wave.h"

namespace edgeloam::query {
namespace {

// The arrays of all batches.
struct WaveOutput {
  Index* vertices;
  std::int64_t* seed_of;
  std::int64_t* neighbors;
  std::int64_t* expanded;
  EdgeId* ids;
};

struct PlacedRows {
  DeviceArray<std::uint32_t> places;        // by row, within its batch
  std::vector<std::uint64_t> group_starts;  // by batch, type and level, and the end
};

// One batch's rows of one level.
struct RowRun {
  std::uint32_t first_row;
  std::uint32_t first_place;
  std::uint64_t batch_start;
};

// With one type, each batch's rows of a level move together, and need no sort.
PlacedRows write_vertices(const Wave& wave, WaveOutput out) {
  const GpuContext& gpu = wave.rows.gpu();
  const auto& levels = wave.rows.level_starts();
  const std::size_t batches = wave.seeds.size();
  PlacedRows placed{.places = {gpu, wave.rows.size()}, .group_starts = {0}};
  std::vector<RowRun> runs(levels.size() * batches);
  for (std::size_t batch = 0; batch < batches; ++batch) {
    const std::uint64_t start = placed.group_starts.back();
    for (std::size_t level = 0; level < levels.size(); ++level) {
      const std::uint64_t end = placed.group_starts.back();
      runs[level * batches + batch] = {
          .first_row = static_cast<std::uint32_t>(levels[level][batch]),
          .first_place = static_cast<std::uint32_t>(end - start),
          .batch_start = start};
      placed.group_starts.push_back(end + levels[level][batch + 1] - levels[level][batch]);
    }
  }
  const DeviceArray<RowRun> on_device(gpu, runs);
  for_each(gpu, wave.rows.size(),
           [=, rows = wave.rows.view(), all = on_device.data(), count = levels.size(),
            places = placed.places.data()] __device__(std::size_t row) {
             const std::uint64_t key = rows.keys[row];
             const RowRun* own = all + rows.batch_of(key);
             const auto has_begun = [&](std::size_t i) {
               return own[i * batches].first_row <= row;
             };
             const RowRun run = own[(first_not(std::size_t{1}, count, has_begun) - 1) * batches];
             const std::uint32_t place = run.first_place + (row - run.first_row);
             places[row] = place;
             out.vertices[run.batch_start + place] = low_half(key);
             if (rows.seed_batches != nullptr)
               out.seed_of[run.batch_start + place] = high_half(key) - own->first_row;
           });
  return placed;
}

PlacedRows write_typed_vertices(const Wave& wave, const std::vector<Vertex>& type_starts,
                                WaveOutput out) {
  const GpuContext& gpu = wave.rows.gpu();
  const WaveRows::View rows = wave.rows.view();
  const DeviceArray<Vertex> on_device(gpu, type_starts);
  const Vertex* starts = on_device.data();
  const auto types = static_cast<std::uint32_t>(type_starts.size() - 1);
  const auto levels = static_cast<std::uint32_t>(wave.rows.level_starts().size());
  const std::size_t groups = wave.seeds.size() * types * levels;

  Keys order(gpu, wave.rows.size());
  for (std::uint32_t level = 0; level < levels; ++level) {
    const std::vector<std::uint64_t>& own = wave.rows.level_starts()[level];
    for_each(gpu, own.back() - own.front(),
             [=, first = own.front(), keys = order.data()] __device__(std::size_t i) {
               const std::uint64_t key = rows.keys[first + i];
               keys[first + i] =
                   halves((rows.batch_of(key) * types + range_with(starts, types, low_half(key))) *
                                  levels +
                              level,
                          first + i);
             });
  }
  sort_keys(order, 32, std::bit_width(groups - 1));

  const Keys group_firsts = group_starts(order, groups);
  PlacedRows placed{.places = {gpu, order.size()}, .group_starts = group_firsts.to_host()};
  std::uint32_t* places = placed.places.data();
  const std::uint64_t* keys = order.data();
  for_each(gpu, order.size(), [=, firsts = group_firsts.data()] __device__(std::size_t i) {
    const std::uint32_t group = high_half(keys[i]);
    places[low_half(keys[i])] = i - firsts[group - group % (types * levels)];
    out.vertices[i] = low_half(rows.keys[low_half(keys[i])]) - starts[group / levels % types];
  });
  for_each(gpu, rows.seed_batches != nullptr ? order.size() : 0, [=] __device__(std::size_t i) {
    out.seed_of[i] = places[high_half(rows.keys[low_half(keys[i])])];
  });
  return placed;
}

// `moves` is how far each segment's edges go.
void write_edges(const WaveHop& hop, const std::vector<std::uint64_t>& moves,
                 const DeviceArray<std::uint32_t>& row_places, WaveOutput out) {
  const Keys on_device(row_places.gpu(), moves);
  for_each(row_places.gpu(), hop.neighbor_rows.size(),
           [=, by_segment = on_device.data(), edges = hop.view(),
            places = row_places.data()] __device__(std::size_t edge) {
             const std::uint64_t origin = edges.origin_of(edge);
             const std::size_t to = edge + by_segment[high_half(origin)];
             out.neighbors[to] = places[edges.neighbor_rows[edge]];
             out.expanded[to] = places[low_half(origin)];
             if (edges.ids != nullptr) out.ids[to] = edges.ids[edge];
           });
}

// By group, and the end.
std::vector<std::uint64_t> edge_starts_of(const Wave& wave, std::size_t groups) {
  std::vector<std::uint64_t> starts(groups + 1);
  for (const WaveHop& hop : wave.hops) {
    for (std::size_t segment = 0; segment < hop.groups.size(); ++segment)
      starts[hop.groups[segment]] += hop.segment_starts[segment + 1] - hop.segment_starts[segment];
  }
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::uint64_t{0});
  return starts;
}

// From the starts of one batch's groups, of which each type has `levels`, and their end.
void write_counts(std::span<const std::uint64_t> starts, std::size_t levels,
                  std::vector<std::int64_t>& counts, std::vector<std::int64_t>& type_starts) {
  for (std::size_t group = 0; group < starts.size(); ++group) {
    if (group > 0) counts.push_back(static_cast<std::int64_t>(starts[group] - starts[group - 1]));
    if (group % levels == 0)
      type_starts.push_back(static_cast<std::int64_t>(starts[group] - starts[0]));
  }
}

void write_links(const BatchSeeds& seeds, const std::vector<Vertex>& type_starts,
                 Subgraph& subgraph) {
  if (seeds.link_sources.empty()) return;
  std::vector<std::int64_t> next = subgraph.vertex_type_starts;
  std::vector<std::int64_t> places;
  places.reserve(seeds.vertices.size());
  for (const Vertex vertex : seeds.vertices)
    places.push_back(
        next[std::ranges::upper_bound(type_starts, vertex) - type_starts.begin() - 1]++);
  for (const std::uint32_t seed : seeds.link_sources) subgraph.link_sources.push_back(places[seed]);
  for (const std::uint32_t seed : seeds.link_targets) subgraph.link_targets.push_back(places[seed]);
}

}  // namespace

std::vector<GpuSubgraph> assemble(const SampleJob& job, Wave wave) {
  const SampleRule& rule = job.rule();
  const std::size_t edge_groups = rule.routes.size() * edge_levels(rule);
  const std::size_t vertex_groups = (rule.type_starts.size() - 1) * (rule.hops + 1);
  const std::vector<std::uint64_t> edge_starts =
      edge_starts_of(wave, wave.seeds.size() * edge_groups);

  const std::size_t rows = wave.rows.size();
  const std::size_t edges = edge_starts.back();
  const std::size_t seed_rows = rule.options.disjoint ? rows : 0;
  DeviceArray<std::int64_t> values(wave.rows.gpu(),
                                   rows + seed_rows + edges * (rule.options.edge_ids ? 3 : 2));
  std::int64_t* first_edge = values.data() + rows + seed_rows;
  const WaveOutput out{.vertices = values.data(),
                       .seed_of = values.data() + rows,
                       .neighbors = first_edge,
                       .expanded = first_edge + edges,
                       .ids = first_edge + 2 * edges};
  const PlacedRows placed = rule.type_starts.size() == 2
                                ? write_vertices(wave, out)
                                : write_typed_vertices(wave, rule.type_starts, out);
  std::vector<std::uint64_t> next = edge_starts;
  for (const WaveHop& hop : wave.hops) {
    std::vector<std::uint64_t> moves(hop.groups.size());
    for (std::size_t segment = 0; segment < moves.size(); ++segment) {
      moves[segment] = next[hop.groups[segment]] - hop.segment_starts[segment];
      next[hop.groups[segment]] = moves[segment] + hop.segment_starts[segment + 1];
    }
    write_edges(hop, moves, placed.places, out);
  }

  const std::vector<std::uint64_t>& row_starts = placed.group_starts;
  const GpuMemory memory = std::move(values).hand_over();
  std::vector<GpuSubgraph> batches(wave.seeds.size());
  for (std::size_t number = 0; number < batches.size(); ++number) {
    const auto own_rows = std::span(row_starts).subspan(number * vertex_groups, vertex_groups + 1);
    const auto own_edges = std::span(edge_starts).subspan(number * edge_groups, edge_groups + 1);
    const auto part = [](const std::int64_t* all, std::span<const std::uint64_t> starts,
                         bool wanted = true) {
      return wanted ? GpuSpan<const std::int64_t>{.data = all + starts.front(),
                                                  .size = starts.back() - starts.front()}
                    : GpuSpan<const std::int64_t>();
    };
    batches[number] = {.vertices = part(out.vertices, own_rows),
                       .neighbors = part(out.neighbors, own_edges),
                       .expanded = part(out.expanded, own_edges),
                       .seed_of = part(out.seed_of, own_rows, rule.options.disjoint),
                       .edge_ids = part(out.ids, own_edges, rule.options.edge_ids),
                       .memory = memory};
    Subgraph& host = batches[number].host;
    host.batch = job.batch_number(wave.first_batch + number);
    host.positions = std::move(wave.seeds[number].positions);
    write_counts(own_rows, rule.hops + 1, host.vertices_per_hop, host.vertex_type_starts);
    write_counts(own_edges, edge_levels(rule), host.edges_per_hop, host.edge_type_starts);
    write_links(wave.seeds[number], rule.type_starts, host);
  }
  wave.rows.gpu().synchronize();
  return batches;
}

}  // namespace edgeloam::query
