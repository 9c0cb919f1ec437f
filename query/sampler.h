#pragma once

#include <chrono>
#include <optional>

#include "query/sample/attach/staged_source.h"
#include "query/sample/plan/fetcher.h"

namespace edgeloam::query {

/// Runs a job on the first of its fetchers that the memory pool has room for.
///
/// A batch depends only on its number, so all that is made ahead can be dropped at any time and
/// made again. That is how an epoch gives memory to others while it rests, how it turns to a leaner
/// fetcher for a batch that cannot grow, and how it goes on when its scratch file fails.
class Sampler : public BatchSource {
 public:
  /// What it is given must outlive it.
  Sampler(const SampleJob& job, const Runtime& runtime, Fetchers fetchers,
          const RowResources& resources);
  ~Sampler() override { stop(); }

  void next(Batch& batch) override;
  void next_on_gpu(GpuSubgraph& batch) override;
  void next_in(const HostAllocator& allocate, GpuSubgraph& batch) override;
  void rest(const std::function<void()>& release) override;
  void report(SampleStats& stats) const override;

 private:
  template <class Result, class Next>
  void take(Result& batch, Next next);
  void start(std::optional<Batch> first = {});
  void probe();
  void notify_slower(const Diagnostic& cause) const;
  void send_rows(Lessons::Rows where);
  void take_placed(GpuSubgraph& batch);
  void count_rows(const Subgraph& subgraph, const Batch& counted);
  void drop_source();
  void stop();
  void lower_ceiling();
  bool could_grow();

  const SampleJob& job_;
  const Runtime& runtime_;
  const Fetchers fetchers_;
  Fetcher* fetcher_;  // the one that ran last
  const RowResources& resources_;
  RowTraffic traffic_;
  RowStats rows_;  // but for what the traffic counts
  std::size_t delivered_ = 0;
  Lessons lessons_;
  bool device_lacks_room_ = false;  // for the columns
  std::uint64_t granted_ = 0;
  std::uint64_t ceiling_ = UINT64_MAX;
  std::optional<std::chrono::steady_clock::time_point> last_stopped_;
  std::chrono::steady_clock::time_point started_;
  Reservation seeds_;
  Reservation memory_;
  SamplePlan plan_;
  HostAllocator allocate_;
  Batch in_hand_;  // where batches are placed
  std::unique_ptr<BatchSource> source_;
};

}  // namespace edgeloam::query
