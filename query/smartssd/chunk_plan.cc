#include "query/smartssd/chunk_plan.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <map>

#include "query/sample/draw/edge_selector.h"
#include "query/smartssd/kernel_limits.h"

namespace edgeloam::query {
namespace {

// Cuts the partitions into regions that each fit a card's slot, and hold whole chunks if they can.
class Regions {
 public:
  struct Region {
    std::uint32_t partition;
    std::uint32_t first_edge;
    std::uint32_t end_edge;
  };

  Regions(const storage::Adjacency& adjacency, std::uint64_t chunk_bytes, CardBuffers buffers)
      : adjacency_(adjacency),
        chunk_edges_(chunk_bytes / sizeof(Vertex)),
        edges_(buffers.chunk_bytes / sizeof(Vertex)) {
    if (chunk_edges_ < edges_) edges_ -= edges_ % chunk_edges_;
    for (const auto& partition : adjacency.partitions()) {
      const auto index = static_cast<std::uint32_t>(first_of_partition_.size());
      first_of_partition_.push_back(all_.size());
      for (std::uint32_t edge = 0; edge < partition->edge_count(); edge = all_.back().end_edge)
        all_.push_back({index, edge, edge + std::min(edges_, partition->edge_count() - edge)});
    }
  }

  std::size_t size() const { return all_.size(); }
  const Region& operator[](std::size_t region) const { return all_[region]; }
  std::size_t of(Vertex vertex, std::uint32_t edge) const {
    return first_of_partition_[adjacency_.partition_index(vertex)] + edge / edges_;
  }

  /// Requires the region's shares in the order of their begins.
  std::list<ChunkRead> cut_into_reads(std::size_t number, std::vector<ListShare> shares) const {
    const Region& region = all_[number];
    const storage::Partition* partition = adjacency_.partitions()[region.partition].get();
    std::list<ChunkRead> reads;
    for (auto first = shares.begin(), next = first; first != shares.end(); first = next) {
      std::uint32_t end = 0;
      do {
        end = std::max(end, std::min(next->begin + next->degree, region.end_edge));
        ++next;
      } while (next != shares.end() && next->begin / chunk_edges_ <= (end - 1) / chunk_edges_ + 1);
      const auto [first_page, pages, first_edge] =
          partition->raw_pages(std::max(first->begin, region.first_edge), end);
      ChunkRead& read = reads.emplace_back(ChunkRead{.partition = partition,
                                                     .partition_index = region.partition,
                                                     .first_page = first_page,
                                                     .pages = pages,
                                                     .first_edge = first_edge,
                                                     .edges = end - first_edge,
                                                     .shares = {}});
      for (const bool drawn : {true, false})
        std::copy_if(first, next, std::back_inserter(read.shares),
                     [&](const ListShare& share) { return share.drawn == drawn; });
    }
    return reads;
  }

 private:
  const storage::Adjacency& adjacency_;
  std::uint32_t chunk_edges_;
  std::uint32_t edges_;
  std::vector<Region> all_;
  std::vector<std::size_t> first_of_partition_;
};

// One thread's part of the plan: it turns lists into shares, by region.
class ShareMaker {
 public:
  ShareMaker(const Regions& regions, CardBuffers buffers)
      : regions_(regions), buffers_(buffers), shares_(regions.size()) {}

  void add_batch(WaveBatch& batch, std::uint32_t number) {
    batch_ = &batch;
    number_ = number;
    std::array<std::uint32_t, kBlock> numbers{};
    for (std::uint32_t list = batch.expansion->first_list; list < batch.expansion->end_list;) {
      std::size_t count = 0;
      for (; count < kBlock && list < batch.expansion->end_list; ++list) {
        if (batch.builder.most_draws(list) != 0) numbers[count++] = list;
      }
      lists_.resize(count);
      batch.builder.find_lists(*batch.expansion, {numbers.data(), count}, lists_);
      if (!kernel_lacks(*batch.expansion->route)) hand_to_kernel();
      choose_the_rest();
    }
  }

  void move_shares(std::size_t region, std::vector<ListShare>& to) {
    if (const auto own = std::move(shares_[region])) to.insert(to.end(), own->begin(), own->end());
  }
  std::size_t share_count(std::size_t region) const {
    return shares_[region] ? shares_[region]->size() : 0;
  }
  std::uint64_t chosen_edges() const { return chosen_edges_; }

 private:
  static constexpr std::size_t kBlock = 256;

  // Leaves the lists that the kernel cannot draw from.
  void hand_to_kernel() {
    BatchBuilder& builder = batch_->builder;
    const Route& route = *batch_->expansion->route;
    const Selection selection = batch_->expansion->selection;
    const auto candidates =
        finder_.find(builder, route, lists_,
                     builder.job().options().latest ? selection.fanout : Selection::kAll);
    const bool filtered = builder.is_filtered(route);
    std::size_t left = 0;
    for (std::size_t i = 0; i < lists_.size(); ++i) {
      const FrontierList& list = lists_[i];
      const std::uint32_t degree = candidates[i].count();
      if (list.live.has_edits() || !candidates[i].holes.empty() ||
          !kernel_selects(selection, degree, buffers_)) {
        lists_[left++] = list;
        continue;
      }
      if (filtered) {
        std::fill_n(builder.drawn() + list.first_draw, selection.count(list.live.degree),
                    storage::kNoVertex);
      }
      const std::uint32_t begin = list.live.begin + candidates[i].first;
      selection.takes_all(degree) ? add_run(list.vertex, begin, degree, list.first_draw)
                                  : add_drawn(list, begin, degree);
    }
    lists_.resize(left);
  }

  void choose_the_rest() {
    BatchBuilder& builder = batch_->builder;
    for (std::span<const FrontierList> left = lists_; !left.empty();) {
      const std::size_t count = EdgeSelector::lists_at_once(*batch_->expansion->route, left);
      for (const auto& [list, place, draw, edges] :
           selector_.choose(builder, *batch_->expansion, left.first(count))) {
        chosen_edges_ += edges;
        if (place.added != nullptr) {
          builder.drawn()[draw] = place.added->neighbor;
        } else {
          add_run(list->vertex, place.edge, edges, draw);
        }
      }
      left = left.subspan(count);
    }
  }

  void add_run(Vertex vertex, std::uint32_t edge, std::uint32_t count, std::uint32_t draw) {
    for (std::uint32_t here = 0; count > 0; edge += here, draw += here, count -= here) {
      const std::size_t region = regions_.of(vertex, edge);
      here = std::min(count, regions_[region].end_edge - edge);
      add(region, {.begin = edge,
                   .degree = here,
                   .vertex = 0,
                   .seed = 0,
                   .batch = number_,
                   .first_draw = draw,
                   .draws = here,
                   .drawn = false});
    }
  }

  // For a list that spans regions, the host makes the draws too, to learn where each falls.
  void add_drawn(const FrontierList& list, std::uint32_t begin, std::uint32_t degree) {
    const Expansion& expansion = *batch_->expansion;
    ListShare share{.begin = begin,
                    .degree = degree,
                    .vertex = list.vertex,
                    .seed = list.seed,
                    .batch = number_,
                    .first_draw = list.first_draw,
                    .draws = expansion.selection.fanout,
                    .drawn = true};
    if (share.draws == 0) return;
    const std::size_t first = regions_.of(list.vertex, begin);
    if (begin + degree <= regions_[first].end_edge) return add(first, share);

    std::map<std::size_t, std::uint32_t> draws_by_region;
    select_positions(expansion.selection, degree, draws_of(expansion, list), taken_,
                     [&](std::uint32_t position) {
                       ++draws_by_region[regions_.of(list.vertex, begin + position)];
                     });
    for (const auto& [region, draws] : draws_by_region) {
      share.draws = draws;
      add(region, share);
    }
  }

  void add(std::size_t region, const ListShare& share) {
    if (!shares_[region]) shares_[region] = std::make_unique<std::deque<ListShare>>();
    shares_[region]->push_back(share);
  }

  const Regions& regions_;
  CardBuffers buffers_;
  std::vector<std::unique_ptr<std::deque<ListShare>>> shares_;  // deques keep no room to spare
  std::uint64_t chosen_edges_ = 0;
  WaveBatch* batch_ = nullptr;
  std::uint32_t number_ = 0;
  std::vector<FrontierList> lists_;
  CandidateFinder finder_;
  EdgeSelector selector_;
  PositionSet taken_;
};

std::vector<ListShare> shares_by_begin(std::deque<ShareMaker>& makers, std::size_t region) {
  std::size_t count = 0;
  for (const ShareMaker& maker : makers) count += maker.share_count(region);
  if (count == 0) return {};
  std::vector<ListShare> shares;
  shares.reserve(count);
  for (ShareMaker& maker : makers) maker.move_shares(region, shares);

  std::vector<std::uint64_t> order(count);
  for (std::size_t i = 0; i < count; ++i) order[i] = std::uint64_t{shares[i].begin} << 32 | i;
  hwy::Sorter()(order.data(), count, hwy::SortAscending());
  std::vector<ListShare> sorted;
  sorted.reserve(count);
  for (const std::uint64_t key : order) sorted.push_back(shares[static_cast<std::uint32_t>(key)]);
  return sorted;
}

}  // namespace

std::uint32_t most_shares(const WaveBatch& batch, const FrontierList& list, CardBuffers buffers) {
  const Route& route = *batch.expansion->route;
  const Selection selection = batch.expansion->selection;
  const std::uint32_t draws = selection.count(list.live.degree);
  const bool host_may_choose = kernel_lacks(route) || list.live.has_edits() ||
                               !route.excluded.empty() ||
                               !batch.builder.links_excluded(route).empty() ||
                               !kernel_selects(selection, list.live.degree, buffers);
  return host_may_choose ? draws : std::min(draws, 1U);
}

double bytes_per_share(double edges, CardBuffers buffers, unsigned threads) {
  constexpr double kKept = sizeof(ListShare) + 2;
  constexpr double kWhileSorted = 2 * sizeof(ListShare) + sizeof(std::uint64_t);
  constexpr double kSkew = 4;  // of a busy region, over the mean
  const double regions =
      std::max(edges * sizeof(Vertex) / static_cast<double>(buffers.chunk_bytes), 1.0);
  return kKept + kWhileSorted * std::min(kSkew * threads / regions, 1.0);
}

ChunkPlan plan_chunk_reads(std::span<WaveBatch> batches, CardBuffers buffers, Workers workers) {
  const Regions regions(batches[0].expansion->route->lists.sealed,
                        batches[0].builder.job().graph().chunk_bytes(), buffers);
  std::deque<ShareMaker> makers;
  while (makers.size() < workers.count) makers.emplace_back(regions, buffers);
  workers.for_each(batches.size(), [&](std::size_t batch, unsigned worker) {
    makers[worker].add_batch(batches[batch], static_cast<std::uint32_t>(batch));
  });

  std::vector<std::list<ChunkRead>> reads(regions.size());
  workers.for_each(regions.size(), [&](std::size_t region, unsigned /*worker*/) {
    reads[region] = regions.cut_into_reads(region, shares_by_begin(makers, region));
  });
  ChunkPlan plan;
  for (auto& some : reads) plan.reads.splice(plan.reads.end(), some);
  for (const ShareMaker& maker : makers) plan.host_chosen_edges += maker.chosen_edges();
  return plan;
}

}  // namespace edgeloam::query
