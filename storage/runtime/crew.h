#pragma once

#include <atomic>
#include <deque>
#include <exception>

#include "storage/runtime/scheduler.h"

namespace edgeloam {

/// Workers for many short rounds, such as the levels of a search. A round may be over before a
/// thread has woken, so its helpers stay awake for the next, unless other work wants their slots.
/// It belongs to one thread at a time.
class Crew {
 public:
  explicit Crew(Workers workers)
      : workers_(workers),
        is_hired_(workers.count),
        shares_(workers.count),
        helpers_(*workers.scheduler, CallContext::current().priority) {}

  const Workers& workers() const { return workers_; }
  /// Each worker starts on its own range of the tasks, so it meets the same data in each round, and
  /// then helps with the others'. After an error no task starts, and the first is thrown.
  void for_each(std::size_t tasks, const Workers::Work& work);

 private:
  struct alignas(64) Share {
    std::atomic<std::size_t> next = 0;
    std::size_t end = 0;
  };

  void hire(unsigned worker);
  void help(unsigned worker);
  bool take_tasks(unsigned worker);
  bool is_in_the_way() const { return workers_.scheduler->is_contended(queued_); }

  const Workers workers_;
  std::deque<std::atomic<bool>> is_hired_;
  std::atomic<std::size_t> queued_ = 0;

  // Helpers read these only while they are inside an open round, whose number is odd.
  std::deque<Share> shares_;
  unsigned used_ = 0;  // of those
  const Workers::Work* work_ = nullptr;
  CallContext call_;
  std::exception_ptr error_;
  std::atomic<bool> has_failed_ = false;
  alignas(64) std::atomic<std::uint64_t> round_ = 0;
  alignas(64) std::atomic<unsigned> inside_ = 0;
  alignas(64) TaskGroup helpers_;  // last, so that they end before the rest goes
};

}  // namespace edgeloam
