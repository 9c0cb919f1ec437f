#include "query/traverse/core_tiles.h"

#include <algorithm>
#include <atomic>

#include <hwy/contrib/sort/vqsort.h>
#include <numeric>
#include "query/common/share.h"
#include "query/traverse/source_order.h"
#include "storage/base/arithmetic.h"

namespace edgeloam::query {
namespace {

using storage::Vertex;

constexpr std::uint64_t kEdgesInWindow = 1 << 20;
constexpr std::size_t kWordsAhead = 512;
constexpr std::uint32_t kFewRecords = 4096;
constexpr std::size_t kRecordsAhead = 48;

// Over all edge types.
std::vector<std::uint32_t> sealed_degrees(const storage::Graph& graph, Direction direction,
                                          Workers workers) {
  const std::vector<storage::Vertex> starts = graph.type_starts();
  std::vector<std::uint32_t> degrees(starts.back());
  for (const storage::EdgeSet& edges : graph.edge_sets()) {
    const storage::Adjacency& lists = edges.adjacency(direction).sealed;
    add_sealed_degrees(lists, degrees.data() + starts[edges.own_type(direction)], workers);
    if (graph.edge_sets().size() > 1) lists.release(storage::EdgeArrays::kOffsets);
  }
  return degrees;
}

// Returns the first place of each window of sources, and the end.
std::vector<std::uint32_t> cut_sources(std::span<const Vertex> sources,
                                       std::span<const std::uint32_t> degrees) {
  std::vector<std::uint32_t> firsts{0};
  std::uint64_t edges = 0;
  for (std::uint32_t place = 0; place < sources.size(); ++place) {
    if (edges >= kEdgesInWindow || place - firsts.back() > UINT16_MAX) {
      firsts.push_back(place);
      edges = 0;
    }
    edges += degrees[sources[place]];
  }
  firsts.push_back(static_cast<std::uint32_t>(sources.size()));
  return firsts;
}

// A group's loads come before its stores, because where speculative store bypass is off, as in many
// virtual machines, a load waits for the address of every store before it.
template <std::size_t kEach, std::size_t kGroup, bool kSparse = false, class Word>
const std::uint16_t* add_records(const std::uint16_t* words, std::uint32_t count,
                                 const Word* shares, std::uint64_t* sums) {
  for (; count >= kGroup; count -= kGroup, words += kGroup * (kEach + 1)) {
    __builtin_prefetch(words + kWordsAhead);
    if constexpr (kSparse) {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kGroup; ++i)
        __builtin_prefetch(shares + words[(i + kRecordsAhead) * (kEach + 1)]);
    }
    std::array<std::uint64_t, kGroup> units;
    std::array<std::uint32_t, kGroup * kEach> slots;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kGroup; ++i) units[i] = unpack(shares[words[i * (kEach + 1)]]);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < slots.size(); ++i) slots[i] = words[i + i / kEach + 1];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < slots.size(); ++i) sums[slots[i]] += units[i / kEach];
  }
  if constexpr (kGroup > 1) return add_records<kEach, 1>(words, count, shares, sums);
  return words;
}

}  // namespace

void add_sealed_degrees(const storage::Adjacency& lists, std::uint32_t* degrees, Workers workers) {
  workers.for_each(lists.partitions().size(), [&](std::size_t number, unsigned /*worker*/) {
    const storage::Partition& partition = *lists.partitions()[number];
    const auto offsets = partition.offsets().all();
    std::uint32_t* own = degrees + partition.first_vertex();
    for (std::size_t i = 0; i + 1 < offsets.size(); ++i) own[i] += offsets[i + 1] - offsets[i];
  });
}

bool CoreTiles::pays_for(const storage::Graph& graph) { return graph.vertex_count() > 1 << 18; }

std::uint64_t CoreTiles::most_bytes(const storage::Graph& graph, unsigned threads) {
  std::uint64_t edges = 0;
  for (const storage::EdgeSet& set : graph.edge_sets()) edges += set.out->edge_count();
  return most_bytes(edges, graph.type_starts().back(), graph.type_starts().back(), threads);
}

std::uint64_t CoreTiles::most_bytes(std::uint64_t edges, std::uint64_t targets,
                                    std::uint64_t sources, unsigned threads) {
  const std::uint64_t runs = std::min(
      edges, (edges / kEdgesInWindow + sources / UINT16_MAX + 1) * divide_up(targets, kSlots));
  return 4 * edges + 14 * targets + 2 * runs * sizeof(Run) + threads * 8 * kEdgesInWindow;
}

CoreTiles::CoreTiles(const storage::Graph& graph, Workers workers)
    : type_starts_(graph.type_starts()), runs_(divide_up(type_starts_.back(), kSlots)) {
  order_slots(sealed_degrees(graph, Direction::kIn, workers));
  const std::vector<std::uint32_t> degrees = sealed_degrees(graph, Direction::kOut, workers);
  check_cancelled();
  places_ = order_sources(degrees);
  check_cancelled();
  std::vector<Vertex> sources(places_.size());
  for (Vertex vertex = 0; vertex < places_.size(); ++vertex) sources[places_[vertex]] = vertex;
  const std::vector<std::uint32_t> firsts = cut_sources(sources, degrees);

  std::uint64_t edges = 0;
  for (const storage::EdgeSet& set : graph.edge_sets()) {
    made_from_.push_back(set.out);
    edges += set.out->edge_count();
  }
  words_ = LargeArray<std::uint16_t>(2 * edges + kWordsAhead);
  std::atomic<std::uint64_t> words_used = 0;
  std::vector scratch(workers.count, std::vector<Records>(tile_count()));
  workers.for_each(firsts.size() - 1, [&](std::size_t window, unsigned worker) {
    for (const storage::EdgeSet& set : graph.edge_sets()) {
      for (std::uint32_t place = firsts[window]; place < firsts[window + 1]; ++place) {
        const Vertex source = sources[place] - type_starts_[set.source_type];
        if (source >= set.out->vertex_count()) continue;
        const storage::Partition& partition = set.out->partition_of(source);
        const auto [begin, degree] = partition.list(source);
        record(place - firsts[window], partition.neighbors().slice(begin, degree),
               type_starts_[set.target_type], scratch[worker]);
      }
    }
    for (std::size_t tile = 0; tile < tile_count(); ++tile) {
      Records& records = scratch[worker][tile];
      const std::size_t size = records[0].size() + records[1].size() + records[2].size();
      if (size == 0) continue;
      add_run(tile, firsts[window], records, words_used);
      // A window of a mesh fills few tiles, and the next one others.
      for (std::vector<std::uint16_t>& words : records) {
        words.clear();
        if (size * tile_count() > 8 * kEdgesInWindow) words.shrink_to_fit();
      }
    }
  });
}

CoreTiles::CoreTiles(const InEdges& edges, Workers workers)
    : runs_(divide_up(edges.degrees.size(), kSlots)) {
  order_slots(edges.degrees);
  words_ = LargeArray<std::uint16_t>(
      2 * std::reduce(edges.degrees.begin(), edges.degrees.end(), std::uint64_t{0}) + kWordsAhead);
  std::atomic<std::uint64_t> words_used = 0;
  std::vector<std::vector<std::uint64_t>> scratch(workers.count);
  workers.for_each(tile_count(), [&](std::size_t tile, unsigned worker) {
    std::vector<std::uint64_t>& keys = scratch[worker];  // a source's place, and a slot
    std::vector<std::uint32_t> places;
    const std::size_t end = std::min((tile + 1) * kSlots, slots_.size());
    for (auto target = static_cast<std::uint32_t>(tile * kSlots); target < end; ++target) {
      places.clear();
      edges.sources(target, places);
      for (const std::uint64_t place : places) keys.push_back(place << 16 | slots_[target]);
      if (keys.size() < 2 * kEdgesInWindow && target + 1 < end) continue;
      check_cancelled();
      hwy::Sorter()(keys.data(), keys.size(), hwy::SortAscending());
      add_runs(tile, keys, words_used);
      keys.clear();
    }
  });
}

void CoreTiles::add_runs(std::size_t tile, std::span<const std::uint64_t> edges,
                         std::atomic<std::uint64_t>& words_used) {
  for (Records records; !edges.empty();) {
    const auto first_place = static_cast<std::uint32_t>(edges[0] >> 16);
    while (!edges.empty() && (edges[0] >> 16) - first_place <= UINT16_MAX) {
      const std::uint64_t place = edges[0] >> 16;
      const auto fills = [&](std::uint32_t slots) {
        return edges.size() >= slots && edges[slots - 1] >> 16 == place;
      };
      const std::size_t kind = fills(kRecordSlots[0]) ? 0 : fills(kRecordSlots[1]) ? 1 : 2;
      records[kind].push_back(static_cast<std::uint16_t>(place - first_place));
      for (const std::uint64_t edge : edges.first(kRecordSlots[kind]))
        records[kind].push_back(static_cast<std::uint16_t>(edge));
      edges = edges.subspan(kRecordSlots[kind]);
    }
    add_run(tile, first_place, records, words_used);
    for (std::vector<std::uint16_t>& words : records) words.clear();
  }
}

void CoreTiles::add_run(std::size_t tile, std::uint32_t first_place, const Records& records,
                        std::atomic<std::uint64_t>& words_used) {
  std::uint16_t* next =
      &words_[words_used.fetch_add(records[0].size() + records[1].size() + records[2].size())];
  Run run{.words = next, .first_place = first_place, .records = {}};
  for (std::size_t kind = 0; kind < records.size(); ++kind) {
    run.records[kind] = records[kind].size() / (kRecordSlots[kind] + 1);
    next = std::ranges::copy(records[kind], next).out;
  }
  const std::scoped_lock lock(runs_mutex_);
  runs_[tile].push_back(run);
}

void CoreTiles::order_slots(std::span<const std::uint32_t> degrees) {
  slots_.reserve(degrees.size());
  for (std::span left = degrees; !left.empty(); left = degrees.subspan(slots_.size())) {
    const auto slots = order_sources(left.first(std::min<std::size_t>(left.size(), kSlots)));
    slots_.insert(slots_.end(), slots.begin(), slots.end());
  }
}

void CoreTiles::record(std::uint16_t source, std::span<const Vertex> targets, Vertex type_start,
                       std::span<Records> by_tile) const {
  const auto tile_of = [&](Vertex target) { return (type_start + target) / kSlots; };
  for (const Vertex target : targets) __builtin_prefetch(&slots_[type_start + target]);
  while (!targets.empty()) {
    const std::uint32_t tile = tile_of(targets[0]);
    std::size_t alike = 1;
    while (alike < std::min<std::size_t>(targets.size(), kRecordSlots[0]) &&
           tile_of(targets[alike]) == tile)
      ++alike;
    const std::size_t kind = alike >= kRecordSlots[0] ? 0 : alike >= kRecordSlots[1] ? 1 : 2;
    std::vector<std::uint16_t>& words = by_tile[tile][kind];
    words.push_back(source);
    for (const Vertex target : targets.first(kRecordSlots[kind]))
      words.push_back(slots_[type_start + target]);
    targets = targets.subspan(kRecordSlots[kind]);
  }
}

bool CoreTiles::holds_edges_of(const storage::Graph& graph) const {
  const std::vector<Vertex> starts = graph.type_starts();
  return std::equal(starts.begin(), starts.end() - 1, type_starts_.begin()) &&
         starts.back() >= type_starts_.back() &&
         std::ranges::equal(made_from_, graph.edge_sets(),
                            [](const auto& own, const auto& set) { return own.lock() == set.out; });
}

template <class Word>
void CoreTiles::add(std::size_t tile, const Word* shares, std::uint64_t* sums,
                    std::uint64_t* incoming) const {
  std::fill_n(sums, kSlots, 0);
  for (const Run& run : runs_[tile]) {
    const auto& [first_word, first_place, records] = run;
    for (std::size_t i = 0; &run != &runs_[tile].back() && i < kWordsAhead; i += 32)
      __builtin_prefetch((&run + 1)->words + i);
    const Word* window = shares + first_place;
    const std::uint16_t* words =
        add_records<kRecordSlots[0], 1>(first_word, records[0], window, sums);
    words = add_records<kRecordSlots[1], 2>(words, records[1], window, sums);
    // The processor follows dense sources by itself.
    records[2] < kFewRecords
        ? add_records<kRecordSlots[2], 4, true>(words, records[2], window, sums)
        : add_records<kRecordSlots[2], 4>(words, records[2], window, sums);
  }
  const std::size_t end = std::min((tile + 1) * kSlots, slots_.size());
  for (std::size_t target = tile * kSlots; target < end; ++target)
    incoming[target] += sums[slots_[target]];
}

template void CoreTiles::add(std::size_t, const CompactWord*, std::uint64_t*, std::uint64_t*) const;
template void CoreTiles::add(std::size_t, const ExactWord*, std::uint64_t*, std::uint64_t*) const;

std::shared_ptr<const CoreTiles> CoreTileCache::tiles_of(const storage::Graph& graph,
                                                         Workers workers) {
  const auto lock = lock_unless_cancelled(mutex_);
  if (!tiles_ || !tiles_->holds_edges_of(graph)) {
    tiles_.reset();
    tiles_ = std::make_shared<const CoreTiles>(graph, workers);
  }
  return tiles_;
}

void CoreTileCache::release(unsigned /*part*/) {
  const std::scoped_lock lock(mutex_);
  tiles_.reset();
}

}  // namespace edgeloam::query
