#pragma once

#include <cmath>
#include <optional>

#include "query/sample/plan/fetcher.h"

namespace edgeloam::query {

/// One way to run a job: a fetcher, and a home for the rows. It says what it needs, and how it
/// spends what it is granted. What it is given must outlive it.
class Layout {
 public:
  /// `is_probe` is as in SamplePlan. A layout that has a slower one behind it for the same data
  /// `insists` on the memory that makes it the faster.
  Layout(const SampleJob& job, const Runtime& runtime, Fetcher& fetcher, RowLayout rows,
         bool is_probe, bool insists);

  Fetcher& fetcher() const { return fetcher_; }

  Demand demand(BatchSize size, std::uint64_t budget_bytes, storage::HotRowShelf& shelf) const;
  /// Requires what demand() asks for at the least.
  SamplePlan plan_within(Reservation& memory, BatchSize size) const;

 private:
  BatchSize largest() const { return job_.largest_batch(job_.rule().hops); }
  SamplePlan fullest(BatchSize size, std::uint64_t budget_bytes) const;
  double least_bytes(SamplePlan plan, BatchSize size) const;
  void fit_threads(SamplePlan& plan, BatchSize size, double bytes) const;
  void share_out(SamplePlan& plan, BatchSize size, double bytes) const;

  double list_wish(BatchSize size, double batches = INFINITY) const;
  double label_bytes(const SamplePlan& plan) const;
  double wave_wish() const;
  double fixed_bytes(const SamplePlan& plan) const;
  BatchLimit costs_of(const SamplePlan& plan) const;
  double bytes_for(const SamplePlan& plan, BatchSize size) const {
    return fixed_bytes(plan) + costs_of(plan).cost(size);
  }

  const SampleJob& job_;
  const SampleOptions& options_;
  const Runtime& runtime_;
  Fetcher& fetcher_;
  Fetcher::Style style_;
  RowLayout rows_;
  bool is_probe_;
  bool insists_;
  bool is_staged_;
  mutable std::optional<std::uint64_t> thread_bytes_;  // for the lists that are read through
  mutable std::uint64_t checksum_bytes_ = 0;
};

}  // namespace edgeloam::query
