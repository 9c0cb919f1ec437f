#pragma once

#include <deque>
#include <mutex>

#include "query/traverse/traversal_plan.h"
#include "storage/runtime/crew.h"

namespace edgeloam::query {

/// The memory, the threads and the readers of one whole-graph algorithm. It lies behind the public
/// Traversal, and behind PageRank. The graph and the routes must outlive it.
class Traverser {
 public:
  Traverser(const storage::Graph& graph, const ListRoutes& routes, const TraversalNeeds& needs,
            const Runtime& runtime);

  const ListRoutes& routes() const { return routes_; }
  const TraversalPlan& plan() const { return plan_; }
  unsigned threads() const { return plan_.workers.count; }
  Crew& crew() { return crew_; }
  ListReader& reader(unsigned thread) { return readers_[thread]; }

  /// As in Traversal. The first is safe from many threads.
  void reserve(std::uint64_t bytes);
  std::uint64_t reserve_between(std::uint64_t least, std::uint64_t most);
  /// Takes only what no other work has.
  bool try_reserve(std::uint64_t bytes);

  /// Calls visit(first, end, thread) for ranges of that length, which cover the count.
  template <class Visit>
  void for_ranges(std::size_t count, std::size_t step, Visit visit) {
    crew_.for_each(divide_up(count, step), [&](std::size_t task, unsigned thread) {
      visit(task * step, std::min(count, (task + 1) * step), thread);
    });
  }
  /// For fresh memory that one thread is about to fill, whose page faults would take longer.
  void prepare(void* memory, std::size_t bytes);

 private:
  const ListRoutes& routes_;
  const std::string_view work_;
  TraversalPlan plan_;
  std::mutex mutex_;  // for what is used of the plan
  std::deque<ListReader> readers_;
  Crew crew_;
};

}  // namespace edgeloam::query
