// One pool of threads for all of a runtime's calls.
//
// A task runs in one of `threads` slots, and foreground tasks get most free slots first. Tasks are
// short: longer work queues itself again after each step. A task that waits for a drive or for
// another task gives up its slot meanwhile, so the pool may have more threads than slots. A caller
// always works on its own call and needs no slot, so a point query never queues.
//
// oneTBB does not survive a fork and Asio's pool has no priorities, and neither lends out the slot
// of a waiting task.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "storage/runtime/call_context.h"

namespace edgeloam {

class TaskGroup;

/// It starts threads as they are needed. A forked child must neither use nor destroy it.
class Scheduler {
 public:
  explicit Scheduler(unsigned threads) : slots_(threads) {}
  /// Requires that its groups are gone.
  ~Scheduler();

  unsigned threads() const { return slots_; }
  /// Whether more tasks than those wait for a slot.
  bool is_contended(std::size_t own = 0) const {
    return waiting_.load(std::memory_order_relaxed) > own;
  }

 private:
  friend class TaskGroup;
  friend class Blocking;
  struct Task {
    TaskGroup* group;
    std::function<void()> run;
  };

  // These three require the mutex.
  std::size_t urgent() const { return queues_[static_cast<int>(Priority::kUrgent)].size(); }
  std::deque<Task>* next_queue();
  void dispatch();
  void work();

  const unsigned slots_;
  std::mutex mutex_;
  std::condition_variable called_;
  std::array<std::deque<Task>, 3> queues_;  // by priority
  std::atomic<std::size_t> waiting_ = 0;    // those that are queued, and those that resume
  unsigned turns_ = 0;
  unsigned running_ = 0;
  std::uint64_t started_ = 0;
  // After a Blocking, by the order in which they started. They go ahead of all but urgent tasks.
  std::map<std::uint64_t, std::condition_variable*> resuming_;
  unsigned idle_ = 0;
  unsigned calls_ = 0;  // idle threads that have been told to look at the queues
  bool closing_ = false;
  std::vector<std::jthread> threads_;  // last, so that they end before the rest goes
};

/// Tasks that are cancelled together. Destruction cancels them, and waits for those that run.
class TaskGroup {
 public:
  /// For work that goes on between calls.
  explicit TaskGroup(Scheduler& scheduler, Priority priority = Priority::kBackground)
      : TaskGroup(scheduler, {.priority = priority, .caller = {}}) {}
  /// For helping with a call, which must outlast the group.
  TaskGroup(Scheduler& scheduler, const CallContext& call) : scheduler_(scheduler), call_(call) {}
  ~TaskGroup();

  /// The task must not throw.
  void run(std::function<void()> task);
  void cancel() { stop_.request_stop(); }
  std::stop_token token() const { return stop_.get_token(); }
  /// Drops the tasks that have not started. False if others still run after a kWaitSlice.
  bool join_briefly();

 private:
  friend class Scheduler;

  Scheduler& scheduler_;
  const CallContext call_;
  std::stop_source stop_;
  unsigned running_ = 0;  // under the scheduler's mutex
  std::condition_variable ended_;
};

/// While it lives, the task of this thread, if any, has no slot. Hold no lock when it ends.
class Blocking {
 public:
  Blocking();
  Blocking(const Blocking&) = delete;
  Blocking& operator=(const Blocking&) = delete;
  ~Blocking();

 private:
  Scheduler* scheduler_;
};

/// A wait that can be cancelled, and then leaves the mutex unlocked. Once true, `ready` must stay
/// so.
template <class Ready>
void wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock, Ready ready) {
  if (ready()) return;
  for (const Blocking waiting;; lock.lock()) {
    const bool is_ready = changed.wait_for(lock, kWaitSlice, ready);
    lock.unlock();
    if (is_ready) break;
    check_cancelled();
  }
  lock.lock();
}

/// The threads that a call may use: its own, and up to `count - 1` of a scheduler's.
struct Workers {
  using Work = std::function<void(std::size_t task, unsigned worker)>;

  Workers at_most(std::uint64_t most) const {
    return {scheduler, static_cast<unsigned>(std::clamp<std::uint64_t>(most, 1, count))};
  }

  /// Runs `work(task, worker)` for each task, starting them in order. Workers count from 0. The
  /// first error cancels the rest, and is thrown.
  void for_each(std::size_t tasks, const Work& work) const;

  Scheduler* scheduler = nullptr;
  unsigned count = 1;
};

}  // namespace edgeloam
