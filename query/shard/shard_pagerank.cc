#include "query/shard/shard_pagerank.h"

#include <atomic>

#include "query/pagerank/cpu_ranker.h"
#include "query/traverse/edge_sums.h"
#include "query/traverse/source_order.h"
#include "storage/base/fail.h"

namespace edgeloam::query {

using storage::Vertex;

// A rank sends its shares in the source order of its own vertices, with none for those that have no
// out-edges. The tiles read all ranks' shares end to end, just as they arrive.
struct KeptShardTiles::Layout {
  std::vector<int> edge_types;
  RankedVertices vertices;           // by place
  std::vector<std::uint32_t> order;  // by place
  std::uint32_t sources = 0;         // those come first in the order
  std::unique_ptr<const CoreTiles> tiles;
};

namespace {

using RankLayout = KeptShardTiles::Layout;

constexpr std::size_t kPlacesInTask = 1 << 14;

std::shared_ptr<RankLayout> make_layout(const ShardRun& run, Workers workers) {
  const RankedVertices all = ranked_vertices(run.graph, run.job, run.runtime, workers);
  const std::uint32_t count = run.places.size();
  auto layout = std::make_shared<RankLayout>();
  layout->edge_types = run.job.edge_types;
  RankedVertices& own = layout->vertices;
  own.degrees = LargeArray<std::uint32_t>(count);
  own.out_weights.resize(run.job.weighted ? count : 0);
  std::ranges::fill(own.degrees.span(), kRemovedVertex);
  std::vector<std::uint32_t> out_edges(count);
  run.places.for_each_own([&](std::size_t place, Vertex vertex) {
    const std::uint32_t degree = own.degrees[place] = all.degrees[vertex];
    if (run.job.weighted) own.out_weights[place] = all.out_weights[vertex];
    out_edges[place] = degree != kRemovedVertex ? degree : 0;
    layout->sources += out_edges[place] != 0 ? 1 : 0;
  });
  layout->order = order_sources(out_edges);
  return layout;
}

std::vector<Jump> own_teleports(const ShardRun& run) {
  const storage::Shard shard = run.places.shard();
  const std::vector<Vertex>& starts = run.job.type_starts;
  std::vector<Jump> own;
  for (const auto [vertex, weight] : run.job.teleports) {
    const auto type = std::ranges::upper_bound(starts, vertex) - starts.begin() - 1;
    if (const Vertex index = vertex - starts[type]; shard.owns(index))
      own.push_back(
          {static_cast<Vertex>(run.places.starts()[type] + shard.place_of(index)), weight});
  }
  return own;
}

// By index: where a vertex's share is among those of all ranks.
LargeArray<std::uint32_t> positions_of(const ShardRun& run, const std::vector<Message>& orders,
                                       Traverser& traverser) {
  LargeArray<std::uint32_t> positions(run.job.type_starts.back());
  const std::uint32_t count = run.places.size();
  traverser.for_ranges(count, kPlacesInTask, [&](std::size_t first, std::size_t end, unsigned) {
    for (std::uint32_t rank = 0; rank < orders.size(); ++rank) {
      const auto order = Unpacker(orders[rank]).all<std::uint32_t>();
      run.places.for_each(rank, first, end, [&](std::size_t place, Vertex vertex) {
        positions[vertex] = rank * count + order[place];
      });
    }
  });
  return positions;
}

// With the pending edits, since they belong to one snapshot.
std::unique_ptr<const CoreTiles> make_tiles(const ShardRun& run, Traverser& traverser,
                                            const LargeArray<std::uint32_t>& positions) {
  const std::span<const ListRoute> routes = traverser.routes().of(Follow::kIn);
  std::vector<Vertex> targets(run.places.size(), storage::kNoVertex);
  std::vector<std::uint32_t> degrees(targets.size());
  run.places.for_each_own([&](std::size_t place, Vertex vertex) {
    targets[place] = vertex;
    degrees[place] = static_cast<std::uint32_t>(traverser.routes().degree(vertex, Follow::kIn));
  });
  const auto sources = [&](std::uint32_t place, std::vector<std::uint32_t>& found) {
    for (const ListRoute& route : routes) {
      if (!route.has_list_of(targets[place])) continue;
      route.lists.list(targets[place] - route.own_start).for_each_neighbor([&](Vertex source) {
        found.push_back(route.neighbor_start + source);
        __builtin_prefetch(&positions[found.back()]);
      });
    }
    for (std::uint32_t& source : found) source = positions[source];
  };
  return std::make_unique<const CoreTiles>(InEdges{degrees, sources}, traverser.plan().workers);
}

template <class Share>
class ShardSums {
 public:
  /// `positions` are needed only where the layout has no tiles.
  ShardSums(const ShardRun& run, Traverser& traverser, const RankLayout& layout,
            LargeArray<std::uint32_t> positions)
      : run_(run),
        traverser_(traverser),
        layout_(layout),
        count_(run.places.size()),
        shares_(std::size_t{count_} * run.places.shard().count),
        own_(shares_.data() + std::size_t{count_} * run.places.shard().index) {
    if (layout.tiles) {
      sums_ = LargeArray<std::uint64_t>(std::size_t{traverser.threads()} * CoreTiles::kSlots);
      return;
    }
    positions_ = std::move(positions);
    by_index_ = LargeArray<Share>(positions_.size());
    sums_ = LargeArray<std::uint64_t>(positions_.size());
    lists_.emplace(traverser).keep_what_fits();
  }

  void place(std::size_t first, std::span<const Share> some) {
    for (const std::uint32_t* order = &layout_.order[first]; const Share share : some)
      own_[*order++] = share;
  }

  RankTotals publish(const RankTotals& own) {
    Packer packer = run_.peers.packer(layout_.sources * sizeof(Share) + 64);
    copy(std::span(own_, layout_.sources), packer.put(own).room<Share>(layout_.sources).data());
    RankTotals totals;
    for (std::size_t rank = 0; const Message& part : run_.ranks.all_gather(packer.message())) {
      Unpacker from(part);
      totals += from.get<RankTotals>();
      if (Share* into = shares_.data() + count_ * rank++; into != own_)
        copy(from.all<Share>(), into);
    }
    return totals;
  }

  void add(std::uint64_t* incoming) {
    if constexpr (std::is_integral_v<Share>) {
      if (const CoreTiles* tiles = layout_.tiles.get()) {
        return traverser_.crew().for_each(
            tiles->tile_count(), [&](std::size_t tile, unsigned thread) {
              tiles->add(tile, shares_.data(), &sums_[std::size_t{thread} * CoreTiles::kSlots],
                         incoming);
            });
      }
    }
    for_ranges(positions_.size(), [&](std::size_t vertex, std::size_t end) {
      for (; vertex < end; ++vertex) by_index_[vertex] = shares_[positions_[vertex]];
    });
    lists_->add(by_index_.data(), sums_.data());
    for_ranges(count_, [&](std::size_t first, std::size_t end) {
      run_.places.for_each(run_.places.shard().index, first, end,
                           [&](std::size_t place, Vertex vertex) {
                             incoming[place] = std::exchange(sums_[vertex], 0);
                           });
    });
  }

 private:
  void for_ranges(std::size_t count, auto visit) {
    traverser_.for_ranges(count, kPlacesInTask,
                          [&](std::size_t first, std::size_t end, unsigned) { visit(first, end); });
  }
  void copy(std::span<const Share> from, Share* into) {
    for_ranges(from.size(), [&](std::size_t first, std::size_t end) {
      std::copy(from.data() + first, from.data() + end, into + first);
    });
  }

  const ShardRun& run_;
  Traverser& traverser_;
  const RankLayout& layout_;
  const std::uint32_t count_;
  LargeArray<Share> shares_;  // of each rank in turn
  Share* const own_;
  LargeArray<std::uint64_t> sums_;  // by thread for tiles, and else by index
  LargeArray<std::uint32_t> positions_;
  LargeArray<Share> by_index_;
  std::optional<EdgeSums<Share>> lists_;
};

template <class Word, class Share>
RankParts rank_shard_with(const ShardRun& run, const std::shared_ptr<KeptShardTiles>& kept,
                          PageRankResult& result) {
  const storage::Graph& graph = run.graph;
  const RankJob& job = run.job;
  const ShardPlaces& places = run.places;
  if (std::uint64_t{places.size()} * places.shard().count > UINT32_MAX)
    fail(ErrorCode::kUnsupported, "the graph has too many vertices to be ranked on shards");
  const ListRoutes routes(graph, all_edge_types(graph.schema()), job.weighted);
  // Each share is here three times: as it arrives, end to end, and by index.
  const std::uint64_t index_bytes = 3 * sizeof(Share) + 12 + (job.weighted ? sizeof(double) : 0);
  const std::uint64_t place_bytes = 2 * sizeof(Word) + 24;
  TraversalNeeds needs{.work = "PageRank on this shard",
                       .array_bytes = job.type_starts.back() * index_bytes +
                                      places.size() * place_bytes +
                                      EdgeSums<Share>::bytes_for(graph),
                       .only_sums = true,
                       .tile_lists = Follow::kIn};
  if (!job.weighted && job.max_iterations > 3 && CoreTiles::pays_for(graph)) {
    std::uint64_t in_edges = graph.pending_edits();
    for (const storage::EdgeSet& edges : graph.edge_sets()) in_edges += edges.in->edge_count();
    needs.tiles.emplace(kept, CoreTiles::most_bytes(in_edges, places.size(), job.type_starts.back(),
                                                    3 * run.runtime.threads()));
  }
  Traverser traverser(graph, routes, needs, run.runtime);
  traverser.reserve(needs.array_bytes);

  std::unique_lock lock(kept->mutex);
  std::shared_ptr<const RankLayout> layout = kept->layout;
  lock.unlock();
  const bool has_tiles = traverser.plan().has_tiles;
  const bool is_kept = has_tiles && layout && layout->edge_types == job.edge_types;
  const std::shared_ptr<RankLayout> made =
      is_kept ? nullptr : make_layout(run, traverser.plan().workers);
  if (made) layout = made;
  LargeArray<std::uint32_t> positions;
  if (!run.ranks.holds_for_all(is_kept)) {
    const auto orders = run.ranks.all_gather(Packer().put_all(layout->order).message());
    if (made) positions = positions_of(run, orders, traverser);
  }
  if (made && has_tiles) {
    kept->release(0);
    made->tiles = make_tiles(run, traverser, positions);
    lock.lock();
    kept->layout = layout;
    lock.unlock();
  }

  ShardSums<Share> sums(run, traverser, *layout, std::move(positions));
  const std::vector<Jump> teleports = own_teleports(run);
  CpuRanker<Word, Share, ShardSums<Share>> ranker(job, traverser, sums, layout->vertices,
                                                  teleports);
  if (!run.first_units.empty()) {
    places.for_each_own([&, own = ranker.first_units()](std::size_t place, Vertex vertex) {
      own[place] = run.first_units[vertex];
    });
  }
  const LargeArray<Word> own = ranker.run(!run.first_units.empty(), result);
  return run.ranks.all_gather(
      run.peers.packer(own.size() * sizeof(Word) + 16).put_all(own.span()).message());
}

template <class Word>
std::vector<double> scores_as(const ShardRun& run, const RankParts& parts) {
  const Workers workers = run.runtime.workers();
  std::vector<std::span<const Word>> ranks;
  for (const Message& part : parts) ranks.push_back(Unpacker(part).all<Word>());
  const auto for_ranges = [&](auto visit) {
    const std::size_t count = run.places.size();
    workers.for_each(divide_up(count, kPlacesInTask), [&](std::size_t task, unsigned /*worker*/) {
      for (std::uint32_t rank = 0; rank < ranks.size(); ++rank)
        visit(rank, task * kPlacesInTask, std::min(count, (task + 1) * kPlacesInTask));
    });
  };
  std::atomic<std::uint64_t> sum = 0;
  for_ranges([&](std::uint32_t rank, std::size_t first, std::size_t end) {
    std::uint64_t units = 0;
    for (; first < end; ++first) units += unpack(ranks[rank][first]);
    sum += units;
  });
  std::vector<double> scores;
  scores.reserve(run.job.type_starts.back());
  prefer_huge_pages(scores.data(), scores.capacity() * sizeof(double));
  scores.resize(run.job.type_starts.back());
  for_ranges([&, total = sum.load()](std::uint32_t rank, std::size_t first, std::size_t end) {
    run.places.for_each(rank, first, end, [&](std::size_t place, Vertex vertex) {
      scores[vertex] = score_of(unpack(ranks[rank][place]), total);
    });
  });
  return scores;
}

}  // namespace

RankParts rank_shard_on_cpu(const ShardRun& run, const std::shared_ptr<KeptShardTiles>& kept,
                            PageRankResult& result) {
  result.device = DeviceKind::kCpu;
  return with_rank_types(run.job, [&]<class Word, class Share>() {
    return rank_shard_with<Word, Share>(run, kept, result);
  });
}

void start_alike(ShardRun& run, const LastRanks& last) {
  if (!run.job.is_warm && run.job.start.empty()) return;
  run.first_units.resize(run.job.type_starts.back());
  if (!run.ranks.holds_for_all(last.start(run.job, run.first_units))) run.first_units = {};
}

std::vector<double> scores_of_parts(const ShardRun& run, const RankParts& parts) {
  return run.job.exact ? scores_as<ExactWord>(run, parts) : scores_as<CompactWord>(run, parts);
}

}  // namespace edgeloam::query
