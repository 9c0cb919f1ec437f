#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <optional>

#include "storage/runtime/scheduler.h"

namespace edgeloam {

/// Workers for many short rounds, such as the levels of a search. A round may be over before a
/// thread has woken, so its helpers stay awake for the next, unless other work wants their slots.
/// It belongs to one thread at a time.
class Crew {
 public:
  explicit Crew(Workers workers) : workers_(workers), is_hired_(workers.count) {}

  const Workers& workers() const { return workers_; }
  /// As Workers::for_each(), but after an error the tasks that have started go on to their end.
  void for_each(std::size_t tasks, const Workers::Work& work);

 private:
  void hire(unsigned worker);
  void help(unsigned worker);
  bool take_tasks(unsigned worker);
  bool is_in_the_way() const { return workers_.scheduler->is_contended(queued_); }

  const Workers workers_;
  std::deque<std::atomic<bool>> is_hired_;
  std::atomic<std::size_t> queued_ = 0;

  // Helpers read these four only while they are inside an open round, whose number is odd.
  std::size_t tasks_ = 0;
  const Workers::Work* work_ = nullptr;
  CallContext call_;
  std::exception_ptr error_;
  alignas(64) std::atomic<std::uint64_t> round_ = 0;
  alignas(64) std::atomic<std::size_t> next_ = 0;
  std::atomic<unsigned> inside_ = 0;
  std::atomic_flag failed_;
  alignas(64) std::optional<TaskGroup> helpers_;  // last, so that they end before the rest goes
};

}  // namespace edgeloam
