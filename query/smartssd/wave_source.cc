#include "query/smartssd/wave_source.h"

#include <algorithm>
#include <array>
#include <vector>

#include "query/sample/closure.h"
#include "storage/base/parallel.h"

namespace edgeloam::query {
namespace {

class WaveSource : public BatchSource {
 public:
  WaveSource(const SampleJob& job, const SamplePlan& plan, std::size_t first_batch, CardTeam& cards)
      : job_(job),
        plan_(plan),
        cards_(cards),
        bytes_before_(cards.bytes_read()),
        wave_start_(first_batch),
        delivered_(first_batch) {
    for (unsigned i = 0; i < plan.workers(); ++i) tools_.push_back(plan.make_tools(job));
    constexpr double kBytesPerSeed = 128;
    most_batches_ = 1 + static_cast<std::size_t>(
                            static_cast<double>(plan.wave_bytes) /
                            (2 * sizeof(WaveBatch) + kBytesPerSeed * job.largest_batch(0).rows));
  }

  void next(Subgraph& subgraph) override {
    if (delivered_ == wave_start_ + wave_.size()) sample_wave();
    const BatchBuilder& builder = wave_[delivered_++ - wave_start_].builder;
    finish_subgraph(builder, tools_[0].scanner, *tools_[0].relabeler, subgraph);
  }

  std::uint64_t bytes_read() const override { return cards_.bytes_read() - bytes_before_; }

 private:
  // A batch's size is not known ahead, and its worst case is far too large. So a wave starts with
  // many, and leaves its last ones to the next wave when they turn out not to fit.
  void sample_wave() {
    wave_start_ = delivered_;
    cards_.count_wave();
    wave_.clear();
    wave_.resize(std::min(most_batches_, job_.batch_count() - delivered_));
    for_each_batch([&](std::size_t i, BatchTools& tools) {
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
    cards_.fetch(wave_, plan_.workers());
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
    parallel_for(plan_.workers(), wave_.size(),
                 [&](std::size_t i, unsigned worker) { step(i, tools_[worker]); });
  }

  const SampleJob& job_;
  const SamplePlan& plan_;
  CardTeam& cards_;
  std::uint64_t bytes_before_;
  std::vector<BatchTools> tools_;
  std::vector<WaveBatch> wave_;
  std::size_t most_batches_;
  std::size_t wave_start_;
  std::size_t delivered_;
};

}  // namespace

std::unique_ptr<BatchSource> wave_source(const SampleJob& job, const SamplePlan& plan,
                                         std::size_t first_batch, CardTeam& cards) {
  return std::make_unique<WaveSource>(job, plan, first_batch, cards);
}

}  // namespace edgeloam::query
