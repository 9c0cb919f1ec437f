#include "query/shard/draw_request.h"

#include <algorithm>

#include "query/sample/fetch/window_ring.h"

namespace edgeloam::query {
namespace {

struct DrawRule {
  StreamKey key;
  TimeWindow window;
  std::int64_t max_edges;
  Selection selection;
  int edge_type;
  int time_column;  // of the neighbors, or -1
  unsigned arrays;
  Direction direction;
  bool weighted;
  bool by_edge_time;
  bool has_window_starts;
  bool only_latest;
  bool has_ids;
  bool is_among;
};

// Exclusion is a std::pair, which the standard does not let be copied as bytes.
struct Excluded {
  Vertex vertex;
  Vertex neighbor;
};

class ListDrawer {
 public:
  ListDrawer(const storage::Graph& graph, Unpacker request, MemoryPool& memory)
      : memory_(memory),
        rule_(request.get<DrawRule>()),
        vertices_(request.all<Vertex>()),
        seeds_(request.all<std::uint32_t>()),
        among_(request.all<Vertex>()),
        route_(route_of(graph)),
        expansion_{.route = &route_,
                   .hop = 0,
                   .selection = rule_.selection,
                   .key = rule_.key,
                   .first_list = 0,
                   .end_list = 0},
        admitted_{.common_window = rule_.window,
                  .seed_windows = request.all<TimeWindow>(),
                  .links_excluded = {},
                  .has_window_starts = rule_.has_window_starts,
                  .only_latest = rule_.only_latest},
        counts_(vertices_.size()) {
    for (const auto [vertex, neighbor] : request.all<Excluded>())
      route_.excluded.emplace_back(vertex, neighbor);
  }

  void draw_from_shard() {
    const ListRoom reading(route_.lists.sealed, route_.arrays, memory_);
    if (reading.window_bytes != 0) return draw_from_disk(reading.window_bytes);
    draw_in_order([&](std::span<const Vertex> vertices, storage::LiveList* lists) {
      route_.lists.find_lists(vertices, lists);
    });
  }

  void draw_from(const HotListCopies& copies) {
    draw_in_order([&](std::span<const Vertex> vertices, storage::LiveList* lists) {
      for (const Vertex vertex : vertices) *lists++ = copies.list(vertex);
    });
  }

  Message answer(const Peers& peers) const {
    Packer packer = peers.packer(64 + std::span(counts_).size_bytes() +
                                 std::span(drawn_).size_bytes() + std::span(ids_).size_bytes());
    packer.put_all(counts_);
    const auto put = [&]<class T>(const ScratchVector<T>& values) {
      if (firsts_.empty() || values.empty()) return (void)packer.put_all(values);
      T* next = packer.room<T>(values.size()).data();
      for (std::size_t i = 0; i < counts_.size(); ++i)
        next = std::copy_n(values.data() + firsts_[i], counts_[i], next);
    };
    put(drawn_);
    put(ids_);
    return packer.message();
  }

 private:
  static constexpr std::size_t kBlockLists = ListSampler::kBlockLists;
  // Whole lists may be long, and most of their edges not kept.
  static constexpr std::uint64_t kDrawsAtOnce = 1 << 16;

  Route route_of(const storage::Graph& graph) const {
    const storage::EdgeSet& edges = graph.edges(rule_.edge_type);
    Route route{.edge_type = rule_.edge_type,
                .lists = edges.adjacency(rule_.direction),
                .columns = edges.columns,
                .own_type = edges.own_type(rule_.direction),
                .neighbor_type = edges.neighbor_type(rule_.direction),
                .weighted = rule_.weighted,
                .by_edge_time = rule_.by_edge_time,
                .arrays = rule_.arrays};
    if (route.weighted && !route.lists.overlay.empty())
      route.arrays |= storage::EdgeArrays::kWeights;
    if (rule_.time_column >= 0) route.take_neighbor_times(graph, rule_.time_column);
    return route;
  }

  FrontierList frontier(std::size_t number, const storage::LiveList& live) const {
    return {.live = live,
            .vertex = vertices_[number],
            .seed = seeds_.empty() ? 0 : seeds_[number],
            .first_draw = 0};
  }

  template <class Find>
  void draw_in_order(Find find) {
    std::array<storage::LiveList, kBlockLists> found;
    std::array<FrontierList, kBlockLists> lists;
    for (std::size_t first = 0, count = 0; first < vertices_.size(); first += count) {
      check_cancelled();
      const std::size_t most = std::min(kBlockLists, vertices_.size() - first);
      find(vertices_.subspan(first, most), found.data());
      std::uint64_t draws = 0;
      for (count = 0; count < most && draws < kDrawsAtOnce; ++count) {
        lists[count] = frontier(first + count, found[count]);
        draws += rule_.selection.count(found[count].degree);
      }
      draw(std::span(lists).first(count), &counts_[first]);
    }
  }

  void draw_from_disk(std::uint64_t window_bytes) {
    firsts_.resize(vertices_.size());
    PositionSet taken;
    storage::ListScanner(window_bytes)
        .scan(
            route_.lists, route_.arrays, vertices_,
            [&](std::size_t number, const storage::LiveList& live) {
              FrontierList list = frontier(number, live);
              if (live.sealed_degree == 0) list.live.arrays = nullptr;
              firsts_[number] = static_cast<std::uint32_t>(drawn_.size());
              draw({&list, 1}, &counts_[number]);
            },
            [&](std::size_t number, const storage::LiveList& live, storage::WindowBuffer& buffer) {
              want_draws(expansion_, frontier(number, live), admitted_.filters(route_), taken,
                         buffer);
            });
  }

  // Appends their draws.
  void draw(std::span<FrontierList> lists, std::uint32_t* counts) {
    const std::size_t first = drawn_.size();
    std::uint64_t end = first;
    for (std::size_t i = 0; i < lists.size(); ++i) {
      lists[i].first_draw = static_cast<std::uint32_t>(end);
      end += counts[i] = rule_.selection.count(lists[i].live.degree);
    }
    check_batch_size({.edges = static_cast<double>(end)}, rule_.is_among ? 0 : rule_.max_edges);
    if (end > drawn_.capacity()) memory_.require("sampling one batch", end * kBytesPerDraw);
    resize(end);
    sampler_.draw({admitted_, drawn_.data(), rule_.has_ids ? ids_.data() : nullptr}, expansion_,
                  lists);
    if (admitted_.filters(route_) || rule_.is_among) close_gaps(first, {counts, lists.size()});
  }

  void close_gaps(std::size_t from, std::span<std::uint32_t> counts) {
    std::size_t to = from;
    for (std::uint32_t& count : counts) {
      const std::size_t first = to;
      for (const std::size_t end = from + count; from < end; ++from) {
        const Vertex neighbor = drawn_[to] = drawn_[from];
        if (neighbor == storage::kNoVertex ||
            (rule_.is_among && !std::ranges::binary_search(among_, neighbor)))
          continue;
        if (rule_.has_ids) ids_[to] = ids_[from];
        ++to;
      }
      count = static_cast<std::uint32_t>(to - first);
    }
    resize(to);
  }

  void resize(std::size_t draws) {
    drawn_.resize(draws);
    ids_.resize(rule_.has_ids ? draws : 0);
  }

  // As it grows, and once more in the answer.
  static constexpr std::uint64_t kBytesPerDraw = 3 * (sizeof(Vertex) + sizeof(EdgeId));

  MemoryPool& memory_;
  const DrawRule rule_;
  const std::span<const Vertex> vertices_;
  const std::span<const std::uint32_t> seeds_;
  const std::span<const Vertex> among_;
  Route route_;
  const Expansion expansion_;
  const Admitted admitted_;
  ListSampler sampler_;
  ScratchVector<std::uint32_t> counts_;
  std::vector<std::uint32_t> firsts_;  // empty where the lists were drawn in order
  ScratchVector<Vertex> drawn_;
  ScratchVector<EdgeId> ids_;
};

std::vector<Excluded> exclusions_for(const DrawOrder& order, std::span<const Vertex> vertices) {
  std::vector<Exclusion> own;
  for (const std::span<const Exclusion> all :
       {std::span(order.route.excluded), order.admitted.links_excluded}) {
    for (const Vertex vertex : all.empty() ? std::span<const Vertex>() : vertices)
      std::ranges::copy(std::ranges::equal_range(all, vertex, {}, &Exclusion::first),
                        std::back_inserter(own));
  }
  std::ranges::sort(own);
  own.erase(std::ranges::unique(own).begin(), own.end());
  std::vector<Excluded> plain;
  plain.reserve(own.size());
  for (const auto& [vertex, neighbor] : own) plain.push_back({vertex, neighbor});
  return plain;
}

}  // namespace

ListRoom::ListRoom(const storage::Adjacency& lists, unsigned arrays, MemoryPool& memory) {
  using storage::EdgeArrays;
  constexpr std::string_view kWork = "sampling for another rank";
  const Demand mapped{.caches = lists.pages(arrays | EdgeArrays::kOffsets)};
  if (mapped.least_alone() <= memory.most() / 2 || memory.has_room_for(mapped)) {
    room = memory.reserve(kWork, mapped);
    return;
  }
  window_bytes = storage::window_bytes_within(memory.limit());
  room = memory.reserve(kWork, {.least = storage::buffer_bytes(lists, arrays, window_bytes),
                                .caches = lists.pages(EdgeArrays::kOffsets)});
}

void pack_draw_request(const DrawOrder& order, std::span<const Vertex> vertices,
                       std::span<const std::uint32_t> seeds, Packer& into) {
  const Route& route = order.route;
  const SampleOptions& options = order.job.options();
  DrawRule rule;
  std::memset(static_cast<void*>(&rule), 0, sizeof rule);  // its padding travels too
  rule.key = order.key;
  rule.window = order.admitted.common_window;
  rule.max_edges = options.max_edges;
  rule.selection.fanout = order.selection.fanout;
  rule.selection.replace = order.selection.replace;
  rule.edge_type = route.edge_type;
  rule.time_column = order.job.rule().time_columns[route.neighbor_type].value_or(-1);
  rule.arrays = route.arrays;
  rule.direction = options.direction;
  rule.weighted = route.weighted && !order.among;
  rule.by_edge_time = route.by_edge_time;
  rule.has_window_starts = order.admitted.has_window_starts;
  rule.only_latest = order.admitted.only_latest && !order.among;
  rule.has_ids = options.edge_ids;
  rule.is_among = order.among.has_value();
  into.put(rule).put_all(vertices).put_all(seeds);
  into.put_all(order.among.value_or(std::span<const Vertex>()));
  into.put_all(order.admitted.seed_windows).put_all(exclusions_for(order, vertices));
}

Message answer_draws(const storage::Graph& graph, Unpacker request, const Runtime& runtime,
                     const Peers& peers, const HotListCopies* copies) {
  ListDrawer drawer(graph, request, runtime.memory());
  copies != nullptr ? drawer.draw_from(*copies) : drawer.draw_from_shard();
  return drawer.answer(peers);
}

}  // namespace edgeloam::query
