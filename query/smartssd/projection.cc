#include "query/smartssd/projection.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "query/smartssd/chunk_plan.h"
#include "query/smartssd/kernel_limits.h"

namespace edgeloam::query {
namespace {

// Assumed for a drive's reads by the host: about all that its PCIe 3.0 x4 link carries.
constexpr double kDriveRate = 3.3e9;
// What one thread takes in from a drive and checks.
constexpr double kThreadRate = 2e9;
// What an edge from a card costs the host beyond one that it draws itself.
// tools/docs/internals/devices.md has the method.
constexpr double kHostSecondsPerEdge = 40e-9;
constexpr double kKernelHertz = 250e6;
constexpr double kCyclesPerEdge = 0.35;

// How many of `places` are hit by that many random throws.
double distinct_of(double throws, double places) {
  return places <= 0 ? 0 : places * -std::expm1(-throws / places);
}

struct HopLoad {
  const EpochShape::Lists* type;
  double lists;  // of one batch
  double draws;
};

std::vector<HopLoad> loads_of(const EpochShape& shape) {
  std::vector<HopLoad> loads;
  double frontier = shape.batch_size;
  double reached = frontier;
  for (std::size_t hop = 0; hop < shape.edge_types.front().selections.size(); ++hop) {
    double draws = 0;
    for (const EpochShape::Lists& type : shape.edge_types) {
      const Selection selection = type.selections[hop];
      if (selection.fanout == 0 || type.edges == 0) continue;
      const double lists = frontier * type.vertices / shape.vertices;
      const double degree = type.edges / type.vertices;
      loads.push_back({&type, lists,
                       lists * (degree <= selection.longest_whole() ? degree : selection.fanout)});
      draws += loads.back().draws;
    }
    frontier = distinct_of(draws, shape.vertices) * std::max(0.0, 1 - reached / shape.vertices);
    reached += frontier;
  }
  return loads;
}

}  // namespace

EpochShape shape_of(const SampleJob& job, std::uint64_t memory_bytes) {
  EpochShape shape{.edge_types = {},
                   .vertices = static_cast<double>(job.rule().type_starts.back()),
                   .batches = static_cast<double>(job.batch_count()),
                   .batch_size = job.largest_batch(0).rows,
                   .chunk_bytes = static_cast<double>(job.graph().chunk_bytes()),
                   .memory_bytes = static_cast<double>(memory_bytes)};
  for (const Route& route : job.rule().routes) {
    shape.edge_types.push_back({.vertices = static_cast<double>(route.lists.sealed.vertex_count()),
                                .edges = static_cast<double>(route.lists.sealed.edge_count()),
                                .selections = route.selections});
  }
  return shape;
}

Traffic estimate_traffic(const EpochShape& shape) {
  constexpr double kPage = storage::kPageBytes;
  constexpr double kRequestBytes = 4;
  const std::vector<HopLoad> loads = loads_of(shape);
  double batch_bytes = 1;
  double share_bytes = 0;
  for (const HopLoad& load : loads) {
    batch_bytes += 8 * load.draws;
    share_bytes =
        std::max(share_bytes,
                 load.lists * bytes_per_share(load.type->edges, {CardBuffers::kMostChunkBytes}, 4));
  }
  const auto waves_for = [&](double bytes) {
    return std::clamp(std::ceil(shape.batches * bytes / (0.7 * shape.memory_bytes)), 1.0,
                      std::max(shape.batches, 1.0));
  };
  const double waves = waves_for(batch_bytes + share_bytes);
  const double rounds = waves_for(batch_bytes);

  Traffic traffic;
  for (const auto& [type, batch_lists, batch_draws] : loads) {
    const double lists = batch_lists * shape.batches;
    const double draws = batch_draws * shape.batches;
    if (lists <= 0) continue;
    const double bytes = type->edges * sizeof(Vertex);
    const double list_pages = 1 + bytes / type->vertices / kPage;
    traffic.cpu_bytes += rounds * kPage * distinct_of(lists / rounds * list_pages, bytes / kPage);

    // A read runs from the first list to the last, over chunks that all have one.
    const double chunks = std::ceil(bytes / shape.chunk_bytes);
    const double touched = distinct_of(lists / waves, chunks);
    const double reads =
        std::max(touched * (1 - touched / chunks),
                 std::ceil(touched * shape.chunk_bytes / CardBuffers::kMostChunkBytes));
    const double end_gap = bytes / chunks / (lists / waves / touched + 1);
    const double read_bytes =
        std::max(touched * bytes / chunks - 2 * reads * end_gap, 0.0) + reads * list_pages * kPage;
    traffic.card_bytes += waves * read_bytes;
    traffic.card_reads += waves * reads;
    traffic.sampled_edges += draws;
    traffic.link_bytes += draws * std::ceil(std::log2(shape.vertices)) / 8 + lists * kRequestBytes +
                          waves * read_bytes / 1024;
    traffic.kernel_cycles +=
        std::max(draws * kCyclesPerEdge,
                 waves * 65 * distinct_of(lists / waves * list_pages, bytes / kPage));
  }
  return traffic;
}

double peer_to_peer_rate(double read_bytes) {
  constexpr std::array<std::pair<double, double>, 5> kPublished{{{4 << 10, 0.05e9},
                                                                 {64 << 10, 0.87e9},
                                                                 {1 << 20, 1.59e9},
                                                                 {4 << 20, 2.15e9},
                                                                 {128 << 20, 2.36e9}}};
  // Between two published sizes, a read's time grows in proportion.
  read_bytes = std::clamp(read_bytes, kPublished.front().first, kPublished.back().first);
  const auto* above = std::ranges::lower_bound(kPublished.begin() + 1, kPublished.end(), read_bytes,
                                               {}, &std::pair<double, double>::first);
  const auto [low, low_rate] = above[-1];
  const auto [high, high_rate] = *above;
  return read_bytes /
         std::lerp(low / low_rate, high / high_rate, (read_bytes - low) / (high - low));
}

double seconds_on_cards(const Traffic& traffic, unsigned cards) {
  if (traffic.card_reads == 0) return 0;
  const double flash =
      traffic.card_bytes / peer_to_peer_rate(traffic.card_bytes / traffic.card_reads);
  return std::max({flash, traffic.kernel_cycles / kKernelHertz, traffic.link_bytes / kDriveRate}) /
         cards;
}

double host_seconds_for_cards(const Traffic& traffic, unsigned threads) {
  return traffic.sampled_edges * kHostSecondsPerEdge / threads;
}

double seconds_on_cpu(const Traffic& traffic, unsigned drives, unsigned threads) {
  return traffic.cpu_bytes / std::min(drives * kDriveRate, threads * kThreadRate);
}

bool cards_sample_sooner(const EpochShape& shape, unsigned cards, unsigned threads) {
  double edge_bytes = 0;
  for (const EpochShape::Lists& type : shape.edge_types) {
    if (std::ranges::any_of(type.selections, &Selection::fanout))
      edge_bytes += type.edges * sizeof(Vertex);
  }
  const Traffic traffic = estimate_traffic(shape);
  return edge_bytes > shape.memory_bytes &&
         seconds_on_cards(traffic, cards) + host_seconds_for_cards(traffic, threads) <
             seconds_on_cpu(traffic, cards, threads);
}

bool cards_sample_sooner(const SampleJob& job, const Runtime& runtime) {
  const unsigned cards = job.graph().drive_count();
  if (cards == 0 || job.batch_count() == 0) return false;
  // Where the host has to choose the edges of long lists, a card saves it too little.
  const CardBuffers buffers = CardBuffers::within(runtime.memory().limit(), cards);
  for (const Route& route : job.rule().routes) {
    if (kernel_lacks(route)) return false;
    for (const Selection selection : route.selections) {
      if (!kernel_selects(selection, /*degree=*/UINT32_MAX, buffers)) return false;
    }
  }
  return cards_sample_sooner(shape_of(job, runtime.memory().limit()), cards, runtime.threads());
}

}  // namespace edgeloam::query
