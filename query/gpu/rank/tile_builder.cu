#include "query/gpu/rank/tile_builder.h"

#include <algorithm>
#include <bit>

#include "query/gpu/cache/sealed_list.h"
#include "query/gpu/rank/rank_inputs.h"
#include "query/gpu/rank/tile_sweep.h"

namespace edgeloam::query {
namespace {

constexpr std::size_t kRoundTiles = 1 << 10;
constexpr std::uint64_t kMostRoundEdges = 4 * kRoundEdges;
constexpr unsigned kSlotBits = 16;

struct Order {
  Keys vertices;      // by place, in the low half
  Keys edges_before;  // by place, and the end
};

Order order_vertices(PartitionCache& cache, const storage::Graph& graph,
                     std::span<const VertexRange> ranges, std::uint32_t* places) {
  constexpr unsigned kClassBits = 6;
  const GpuContext& gpu = cache.gpu;
  const DeviceArray<std::uint32_t> in_degrees = device_degrees(cache, graph, Direction::kIn);
  const DeviceArray<std::uint32_t> out_degrees = device_degrees(cache, graph, Direction::kOut);
  const std::uint32_t* in = in_degrees.data();
  Order order{.vertices = {gpu, in_degrees.size()},
              .edges_before = zeros<std::uint64_t>(gpu, in_degrees.size() + 1)};
  for (std::uint32_t shard = 0; shard < ranges.size(); ++shard) {
    for_each(gpu, ranges[shard].size(),
             [=, first = ranges[shard].first, out = out_degrees.data(),
              keys = order.vertices.data()] __device__(std::size_t i) {
               const std::size_t vertex = first + i;
               keys[vertex] = halves(
                   (shard << kClassBits | __clz(in[vertex])) << kClassBits | __clz(out[vertex]),
                   vertex);
             });
  }
  sort_keys(order.vertices, 32, 2 * kClassBits + std::bit_width(ranges.size() - 1));
  for_each(gpu, order.vertices.size(),
           [=, vertices = order.vertices.data(),
            edges = order.edges_before.data()] __device__(std::size_t place) {
             places[low_half(vertices[place])] = place;
             edges[place] = in[low_half(vertices[place])];
           });
  sum_before(order.edges_before);
  return order;
}

// Some consecutive tiles, whose edges are sorted at once. A key is an edge's tile among them, its
// source's place, and its slot.
struct Round {
  constexpr std::uint64_t key(std::uint64_t tile, std::uint64_t source) const {
    return ((tile << place_bits) + source) << kSlotBits;
  }
  constexpr std::uint32_t source_of(std::uint64_t key) const {
    return key >> kSlotBits & ((std::uint64_t{1} << place_bits) - 1);
  }
  constexpr std::uint32_t runs() const { return tiles * kRecordKinds * windows; }

  const std::uint32_t* tile_places;  // the first of each, and the end
  std::uint32_t tiles;
  std::uint64_t first_edge;
  std::uint32_t edges;
  std::uint32_t place_bits;
  std::uint32_t windows;
};

// It fills and sorts the weights too, unless there is no room for any.
Keys sorted_edges(Round round, const Order& order, const DeviceArray<ListsView>& types,
                  const std::uint32_t* places, DeviceArray<float>& weights) {
  Keys edges(types.gpu(), round.edges);
  for_each(
      types.gpu(), edges.size(),
      [=, vertices = order.vertices.data(), before = order.edges_before.data(), all = types.data(),
       keys = edges.data(), values = weights.data()] __device__(std::size_t i) {
        const std::uint64_t edge = round.first_edge + i;
        const std::uint32_t tile =
            first_not(1U, round.tiles,
                      [&](std::uint32_t t) { return before[round.tile_places[t]] <= edge; }) -
            1;
        const std::uint32_t first = round.tile_places[tile];
        const std::uint32_t slot =
            range_with(before + first, round.tile_places[tile + 1] - first, edge);
        const Vertex target = low_half(vertices[first + slot]);
        auto position = static_cast<std::uint32_t>(edge - before[first + slot]);
        for (const ListsView* lists = all;; ++lists) {
          const SealedList list = sealed_list(*lists, target - lists->own_start);
          if (position < list.degree) {
            keys[i] = round.key(tile, places[lists->neighbor_start +
                                             list.partition->neighbors[list.begin + position]]) |
                      slot;
            if (const float* own = list.partition->weights; values != nullptr)
              values[i] = own != nullptr ? own[list.begin + position] : 1;
            return;
          }
          position -= list.degree;
        }
      });
  const unsigned bits = round.place_bits + std::bit_width(round.tiles - 1);
  weights.size() != 0 ? sort_pairs(edges, weights, kSlotBits, bits)
                      : sort_keys(edges, kSlotBits, bits);
  return edges;
}

// How many keys from `at` on, going by `step`, have its tile and source. Most have few.
__device__ std::uint32_t count_alike(const std::uint64_t* at, std::uint32_t most,
                                     std::int64_t step) {
  const auto is_alike = [&](std::uint32_t i) {
    return at[step * i] >> kSlotBits == *at >> kSlotBits;
  };
  std::uint32_t known = 1;
  while (2 * known <= most && is_alike(2 * known - 1)) known *= 2;
  return first_not(known, std::min(2 * known, most), is_alike);
}

// The first edge of each record, below its kind, sorted. A source gets the largest that it fills.
Keys sorted_records(const Keys& edges) {
  Keys records(edges.gpu(), edges.size());
  for_each(
      edges.gpu(), edges.size(),
      [keys = edges.data(), count = edges.size(), out = records.data()] __device__(std::size_t i) {
        std::uint32_t before = count_alike(keys + i, i + 1, -1) - 1;
        std::uint32_t after =
            count_alike(keys + i, std::min<std::size_t>(count - i, slots_in_record(0)), 1);
        std::uint32_t kind = 0;
        while ((before %= slots_in_record(kind)) + after < slots_in_record(kind)) ++kind;
        out[i] = halves(before == 0 ? kind : kRecordKinds, i);
      });
  sort_keys(records, 32, 2);
  return records;
}

struct Runs {
  DeviceArray<std::uint32_t> first_records;
  DeviceArray<std::uint32_t> counts;
};

Runs find_runs(Round round, const Keys& edges, const Keys& records) {
  Runs runs{.first_records = {edges.gpu(), round.runs()}, .counts = {edges.gpu(), round.runs()}};
  for_each(edges.gpu(), round.runs(),
           [=, keys = edges.data(), heads = records.data(), firsts = runs.first_records.data(),
            counts = runs.counts.data()] __device__(std::size_t run) {
             const std::uint32_t kind = run / round.windows % kRecordKinds;
             const std::uint32_t tile = run / round.windows / kRecordKinds;
             const auto start_of = [&](std::uint64_t window) {
               const std::uint64_t key =
                   std::min(round.key(tile, window * kWindowSources), round.key(tile + 1, 0));
               return first_not(0U, round.edges, [&](std::uint32_t i) {
                 return high_half(heads[i]) != kind ? high_half(heads[i]) < kind
                                                    : keys[low_half(heads[i])] < key;
               });
             };
             firsts[run] = start_of(run % round.windows);
             counts[run] = start_of(run % round.windows + 1) - firsts[run];
           });
  return runs;
}

// A thread writes one word: a quarter of one lane's part of a piece.
void write_pieces(Round round, const Keys& edges, const Keys& records, const Runs& runs,
                  const DeviceArray<std::uint32_t>& run_starts, const DeviceArray<uint4>& pieces,
                  const DeviceArray<uint2>& windows, const float* by_edge, float4* by_piece) {
  for_each(
      edges.gpu(), 4 * pieces.size(),
      [=, keys = edges.data(), heads = records.data(), firsts = runs.first_records.data(),
       counts = runs.counts.data(), starts = run_starts.data(),
       words = reinterpret_cast<std::uint32_t*>(pieces.data()),
       window_of = reinterpret_cast<std::uint16_t*>(windows.data())] __device__(std::size_t i) {
        const std::uint32_t lane = i / 4 % kWarpLanes;
        const std::uint32_t quarter = i / 4 / kWarpLanes * 4 + i % 4;
        const std::uint32_t run = range_with(starts, round.runs(), quarter);
        const std::uint32_t record_words = 4 >> (run / round.windows % kRecordKinds);
        const std::uint32_t record = (quarter - starts[run]) / record_words * kWarpLanes + lane;
        const std::uint32_t word = quarter % record_words;
        if (lane == 0) window_of[quarter] = run % round.windows;
        // Padding adds 0 to a slot in its lane's own bank.
        std::uint32_t high = word == 0 ? kWindowSources : lane;
        std::uint32_t low = lane;
        if (record < counts[run]) {
          const std::uint64_t* own = keys + low_half(heads[firsts[run] + record]);
          high = word == 0 ? round.source_of(*own) % kWindowSources : own[2 * word - 1] & 0xFFFF;
          low = own[2 * word] & 0xFFFF;
          for (std::uint32_t edge = std::max(2 * word, 1U) - 1;
               by_edge != nullptr && edge <= 2 * word; ++edge) {
            const std::uint32_t in_lane = i % 4 / record_words * (2 * record_words - 1) + edge;
            float4* four =
                by_piece + (quarter / 4 * std::size_t{2} + in_lane / 4) * kWarpLanes + lane;
            reinterpret_cast<float*>(four)[in_lane % 4] = by_edge[own - keys + edge];
          }
        }
        words[i] = high << 16 | low;
      });
}

// Returns each tile's view, with no pieces chosen.
std::vector<PartView> lay_out(std::span<Tile> tiles, const Order& order,
                              const DeviceArray<ListsView>& types, GpuTiles& into) {
  const GpuContext& gpu = types.gpu();
  std::vector<std::uint32_t> tile_places{tiles[0].first_place};
  for (const Tile& tile : tiles) tile_places.push_back(tile.first_place + tile.slots);
  const DeviceArray<std::uint32_t> on_device(gpu, tile_places);
  const Round round{
      .tile_places = on_device.data(),
      .tiles = static_cast<std::uint32_t>(tiles.size()),
      .first_edge = tiles[0].first_edge,
      .edges = static_cast<std::uint32_t>(tiles.back().first_edge + tiles.back().edges -
                                          tiles[0].first_edge),
      .place_bits = static_cast<std::uint32_t>(std::bit_width(into.places.size())),
      .windows = static_cast<std::uint32_t>(divide_up(into.places.size(), kWindowSources))};
  DeviceArray<float> by_edge(gpu, into.kind.is_weighted ? round.edges : 0);
  const Keys edges = sorted_edges(round, order, types, into.places.data(), by_edge);
  const Keys records = sorted_records(edges);
  const Runs runs = find_runs(round, edges, records);
  const std::vector<std::uint32_t> starts = place_runs(runs.counts.to_host(), round.windows);
  const auto& pieces =
      into.pieces.emplace_back(gpu, std::size_t{starts.back()} / 4 * kWarpLanes, Lifetime::kCached);
  const auto& windows = into.windows.emplace_back(gpu, starts.back() / 4, Lifetime::kCached);
  const auto& weights = into.weights.emplace_back(
      zeros<float4>(gpu, into.kind.is_weighted ? 2 * pieces.size() : 0, Lifetime::kCached));
  write_pieces(round, edges, records, runs, DeviceArray<std::uint32_t>(gpu, starts), pieces,
               windows, by_edge.data(), weights.data());

  std::vector<PartView> views;
  for (std::size_t number = 0; number < tiles.size(); ++number) {
    const auto piece_at = [&](std::size_t kind) {
      return starts[(number * kRecordKinds + kind) * round.windows] / 4;
    };
    Tile& tile = tiles[number];
    tile.pieces = piece_at(kRecordKinds) - piece_at(0);
    views.push_back({.pieces = pieces.data() + std::size_t{piece_at(0)} * kWarpLanes,
                     .windows = windows.data() + piece_at(0),
                     .weights = weights.size() != 0
                                    ? weights.data() + std::size_t{piece_at(0)} * 2 * kWarpLanes
                                    : nullptr,
                     .first_piece = 0,
                     .end_piece = 0,
                     .first_of_kind_1 = piece_at(1) - piece_at(0),
                     .first_of_kind_2 = piece_at(2) - piece_at(0),
                     .first_place = tile.first_place,
                     .slots = tile.slots});
  }
  return views;
}

std::vector<Tile> tiles_of(const Order& order, VertexRange range, bool is_wide, BlockShape& shape) {
  const GpuContext& gpu = order.vertices.gpu();
  const Keys granules(gpu, divide_up(range.size(), kGranulePlaces) + 1);
  for_each(gpu, granules.size(),
           [=, all = order.edges_before.data(), out = granules.data()] __device__(std::size_t i) {
             out[i] = all[std::min<std::size_t>(range.first + i * kGranulePlaces, range.end)];
           });
  const std::vector<std::uint64_t> edges_before = granules.to_host();
  shape = block_shape(gpu, edges_before.back() - edges_before.front() + range.size());
  if (is_wide) shape.slots = shape.slots / 2 / kGranulePlaces * kGranulePlaces;
  std::vector<Tile> tiles = cut_tiles(edges_before, range.first, range.end,
                                      {.blocks = shape.blocks, .slots = shape.slots});
  shape.slots = kWarpLanes;
  for (const Tile& tile : tiles) {
    shape.slots = std::max(shape.slots, tile.slots);
    if (tile.edges > kMostRoundEdges)
      throw Error(ErrorCode::kOutOfMemory, "a list is too long to sort");
  }
  return tiles;
}

}  // namespace

std::uint64_t GpuTiles::bytes() const {
  std::uint64_t total = places.bytes() + parts.bytes();
  for (std::size_t round = 0; round < pieces.size(); ++round)
    total += pieces[round].bytes() + windows[round].bytes() + weights[round].bytes();
  return total;
}

std::uint64_t bytes_to_build_tiles(const storage::Graph& graph, VertexRange range, TileKind kind) {
  const std::vector<Vertex> starts = graph.type_starts();
  std::uint64_t bytes = std::uint64_t{starts.back()} * 8;
  for (const storage::EdgeSet& edges : graph.edge_sets()) {
    bytes += edges.in->offset_bytes() + edges.out->offset_bytes();
    for (const auto& partition : partitions_in(*edges.in, starts[edges.target_type], range))
      bytes += std::uint64_t{partition->edge_count()} * (kind.is_weighted ? 20 : 8);
  }
  return bytes;
}

GpuTiles build_tiles(PartitionCache& cache, const storage::Graph& graph,
                     std::span<const VertexRange> ranges, std::size_t shard, TileKind kind) {
  GpuTiles built;
  built.kind = kind;
  built.end = ranges[shard].end;
  built.places = {cache.gpu, ranges.back().end, Lifetime::kCached};
  const Order order = order_vertices(cache, graph, ranges, built.places.data());
  std::vector<Tile> cut = tiles_of(order, ranges[shard], kind.is_wide, built.shape);
  const std::span tiles(cut.data(), cut.size());

  std::vector<ListsView> lists;
  for (int type = 0; type < std::ssize(graph.edge_sets()); ++type) {
    const PlacedLists::Request request = in_lists(graph, type, ranges[shard], kind.is_weighted);
    lists.push_back(built.lists.emplace_back(cache, request, Overflow::kUncached).view());
  }
  const DeviceArray<ListsView> types(cache.gpu, lists);
  std::vector<PartView> views;
  while (views.size() < tiles.size()) {
    const auto left = tiles.subspan(views.size());
    std::size_t count = 1;
    while (count < std::min(left.size(), kRoundTiles) &&
           left[count].first_edge + left[count].edges - left[0].first_edge <= kRoundEdges)
      ++count;
    const std::vector<PartView> more = lay_out(left.first(count), order, types, built);
    views.insert(views.end(), more.begin(), more.end());
  }

  std::vector<PartView> parts;
  for (const TilePart part : schedule_parts(tiles, built.shape.blocks)) {
    parts.push_back(views[part.tile]);
    parts.back().first_piece = part.first_piece;
    parts.back().end_piece = part.end_piece;
  }
  built.parts = {cache.gpu, parts, Lifetime::kCached};
  built.shared_end = ranges[shard].first;
  for (const Tile& tile : tiles) built.shared_end += tile.shared ? tile.slots : 0;
  cache.gpu.synchronize();  // before the pins may go
  return built;
}

}  // namespace edgeloam::query
