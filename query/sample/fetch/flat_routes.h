#pragma once

#include <atomic>
#include <deque>
#include <memory>

#include "query/sample/plan/fetcher.h"

namespace edgeloam::query {

/// Gives a job's routes flat copies of their lists, once its draws through the overlay would cost
/// more than those. The job and the plan must outlive it.
class FlatRoutes {
 public:
  FlatRoutes(const SampleJob& job, const SamplePlan& plan, MemoryPool& memory);

  /// These two are safe from many threads. Null while the route has no copy.
  const storage::FlatLists* of(const Route& route) const { return copies_[route.edge_type].lists; }
  void count(const Expansion& absorbed);

  /// Makes the copies that have come to pay, given how many of the job's batches are to come for
  /// each that has been counted.
  void update(double batches_left_for_each);

 private:
  struct Copy {
    std::shared_ptr<storage::FlatShelf> shelf;  // null where no copy could serve
    std::shared_ptr<const storage::FlatLists> held;
    std::atomic<const storage::FlatLists*> lists = nullptr;
    std::atomic<std::uint64_t> draws = 0;
  };

  std::uint64_t bytes_of(const Route& route) const;
  void make(const Route& route, Copy& copy);
  void adopt(const Route& route, Copy& copy);

  const SampleJob& job_;
  const SamplePlan& plan_;
  MemoryPool& memory_;
  std::deque<Copy> copies_;  // by route
};

}  // namespace edgeloam::query
