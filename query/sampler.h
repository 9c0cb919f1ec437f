#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "query/common/residency.h"
#include "query/read/edge_window.h"
#include "query/sample/batch_source.h"
#include "query/sample/memory_sampler.h"
#include "query/sample/sample_plan.h"
#include "query/smartssd/card_team.h"

namespace edgeloam::query {

/// What sampling keeps from one call to the next. Safe from many threads.
class SampleCaches {
 public:
  std::shared_ptr<HotPages> hot_pages(std::uint64_t bytes);
  void release();

  MemorySampler workspaces;
  CacheCounters page_counters;
  CacheCounters row_counters;

 private:
  std::mutex mutex_;
  std::shared_ptr<HotPages> hot_pages_;
};

/// Runs a job under the plan that fits its budget, and plans again from a batch that outgrows it.
/// What it is given must outlive it, and `cards` is null for the CPU.
class Sampler : public BatchSource {
 public:
  Sampler(const SampleJob& job, const Budget& budget, SampleCaches& caches, Residency& residency,
          std::unique_ptr<CardTeam> cards);

  void next(Subgraph& subgraph) override;
  std::uint64_t bytes_read() const override;
  Device device() const override { return cards_ ? cards_->device() : DeviceKind::kCpu; }
  CardStats card_stats() const override { return cards_ ? cards_->stats() : CardStats(); }

 private:
  void start(std::optional<BatchSize> outgrown);
  std::uint64_t mapped_bytes_touched() const;

  const SampleJob& job_;
  Budget budget_;
  SampleCaches& caches_;
  Residency& residency_;
  std::unique_ptr<CardTeam> cards_;
  std::size_t delivered_ = 0;
  std::uint64_t bytes_before_;
  std::uint64_t bytes_of_earlier_plans_ = 0;
  SamplePlan plan_;
  std::unique_ptr<BatchSource> source_;
};

}  // namespace edgeloam::query
