#include "query/smartssd/card_fetcher.h"

#include <algorithm>
#include <array>
#include <vector>

#include "query/sample/draw/subgraph_edges.h"
#include "query/sample/fetch/disk_fetcher.h"
#include "storage/runtime/block_pool.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::query {
namespace {

class WaveSource : public BatchSource {
 public:
  WaveSource(const SampleJob& job, const SamplePlan& plan, std::size_t first_batch, CardSet& cards)
      : job_(job),
        plan_(plan),
        cards_(cards),
        workers_{plan.scheduler, plan.workers()},
        wave_start_(first_batch),
        delivered_(first_batch) {
    for (unsigned i = 0; i < plan.workers(); ++i) tools_.push_back(plan.make_tools(job));
    constexpr double kBytesPerSeed = 128;
    most_batches_ = 1 + static_cast<std::size_t>(
                            static_cast<double>(plan.wave_bytes) /
                            (2 * sizeof(WaveBatch) + kBytesPerSeed * job.largest_batch(0).rows));
  }

  void next(Batch& subgraph) override {
    if (delivered_ == wave_start_ + wave_.size()) sample_wave();
    const BatchBuilder& builder = wave_[delivered_++ - wave_start_].builder;
    finish_subgraph(builder, tools_[0].scanner, *tools_[0].relabeler, subgraph);
  }

 private:
  // A batch's size is not known ahead, and its worst case is far too large. So a wave starts with
  // many, and leaves its last ones to the next wave when they turn out not to fit.
  void sample_wave() {
    wave_start_ = delivered_;
    cards_.count_wave();
    wave_.clear();
    wave_.resize(std::min(most_batches_, job_.batch_count() - delivered_));
    for_each_batch([&](std::size_t i, BatchTools& tools) {
      wave_[i].builder = BatchBuilder(&blocks_);
      wave_[i].builder.start(job_, wave_start_ + i, plan_.limit, tools.scanner, *tools.relabeler);
    });
    for (std::size_t hop = 0; hop < job_.rule().hops; ++hop) {
      for_each_batch([&](std::size_t i, BatchTools& /*tools*/) { wave_[i].builder.begin_hop(); });
      for (std::size_t i = 0; i < wave_[0].builder.expansions().size(); ++i) expand(i);
      for_each_batch([&](std::size_t i, BatchTools& tools) {
        wave_[i].builder.absorb_hop(*tools.relabeler, /*loaded=*/false);
        wave_[i].builder.shrink();
      });
    }
  }

  void expand(std::size_t number) {
    std::vector<std::uint64_t> needs(wave_.size());
    for_each_batch([&](std::size_t i, BatchTools& /*tools*/) {
      wave_[i].expansion = &wave_[i].builder.expansions()[number];
      needs[i] = size_lists(wave_[i]);
    });
    std::size_t fitting = 1;
    for (std::uint64_t bytes = 0; fitting < wave_.size(); ++fitting) {
      bytes += needs[fitting];  // the first is within the plan's limit for one batch
      if (bytes > plan_.wave_bytes) break;
    }
    if (fitting < wave_.size()) most_batches_ = fitting + fitting / 8 + 1;
    wave_.resize(fitting);
    for_each_batch(
        [&](std::size_t i, BatchTools& /*tools*/) { wave_[i].builder.make_room(/*tight=*/true); });
    cards_.fetch(wave_, workers_);
  }

  // Returns the most that the batch will hold before its next lists are sized.
  std::uint64_t size_lists(WaveBatch& batch) const {
    const Expansion& expansion = *batch.expansion;
    std::array<FrontierList, 256> block;
    std::uint64_t shares = 0;
    batch.builder.size_lists(expansion, block, [&](std::span<const FrontierList> lists) {
      for (const FrontierList& list : lists) shares += most_shares(batch, list, cards_.buffers());
    });
    const std::uint64_t growth =
        batch.builder.most_bytes_absorbed() * (expansion.hop + 1 < job_.rule().hops ? 3 : 1);
    const auto share_bytes = static_cast<std::uint64_t>(
        bytes_per_share(static_cast<double>(expansion.route->lists.sealed.edge_count()),
                        cards_.buffers(), std::max(plan_.workers(), cards_.size())));
    return batch.builder.memory_bytes() + std::max(shares * share_bytes, growth);
  }

  template <class Step>
  void for_each_batch(Step step) {
    workers_.for_each(wave_.size(),
                      [&](std::size_t i, unsigned worker) { step(i, tools_[worker]); });
  }

  const SampleJob& job_;
  const SamplePlan& plan_;
  CardSet& cards_;
  const Workers workers_;
  BlockPool blocks_{plan_.wave_bytes / 2};
  std::vector<BatchTools> tools_;
  std::vector<WaveBatch> wave_;
  std::size_t most_batches_;
  std::size_t wave_start_;
  std::size_t delivered_;
};

class CardFetcher : public Fetcher {
 public:
  CardFetcher(const SampleJob& job, std::unique_ptr<CardSet> cards)
      : job_(job), cards_(std::move(cards)) {}

  Device device() const override { return cards_->device(); }
  Style style() const override { return Style::kWaves; }

  // The host reads all but the neighbors, and those too where it filters by them.
  std::vector<Cache> caches(std::uint64_t /*budget_bytes*/) const override {
    const bool filters = job_.excludes_link_edges() ||
                         std::ranges::any_of(job_.rule().routes, [](const Route& route) {
                           return !route.excluded.empty() || route.neighbor_times != nullptr;
                         });
    std::vector<Cache> all;
    for (const auto& [lists, arrays] : job_.lists_read())
      all = lists->pages((filters ? arrays : arrays & ~storage::EdgeArrays::kNeighbors) |
                             storage::EdgeArrays::kOffsets,
                         std::move(all));
    return all;
  }

  Footprint footprint(const SamplePlan& plan) override {
    const std::uint64_t scans =
        job_.scans_lists() ? (plan.workers() + 1) * window_buffer_bytes(job_, plan.window_bytes)
                           : 0;
    return {.buffer_bytes =
                scans + cards_->size() *
                            CardBuffers::within(plan.budget_bytes, cards_->size()).host_bytes(),
            .bytes_per_list = 96};
  }

  std::unique_ptr<BatchSource> start(const SamplePlan& plan, std::size_t first_batch) override {
    return std::make_unique<WaveSource>(job_, plan, first_batch, *cards_);
  }

  void report(SampleStats& stats) const override { cards_->report(stats); }

 private:
  const SampleJob& job_;
  const std::unique_ptr<CardSet> cards_;
};

}  // namespace

std::unique_ptr<Fetcher> card_fetcher(const SampleJob& job, std::unique_ptr<CardSet> cards) {
  return std::make_unique<CardFetcher>(job, std::move(cards));
}

}  // namespace edgeloam::query
