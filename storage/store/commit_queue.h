// Lets the commits that wait share one sync. One of their threads leads: it makes all that have
// come by the time that it has the writer's lock, and the others wait until theirs is done.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "storage/delta/edit_request.h"
#include "storage/log/log_entry.h"
#include "storage/runtime/call_context.h"

namespace edgeloam::storage {

/// A commit on its way, and then its outcome.
struct Ticket {
  const EditRequest& request;
  Request name{};
  bool answers_edge_ids = true;

  std::uint64_t number = 0;
  std::vector<EdgeId> edge_ids{};
  std::exception_ptr error{};
};

class CommitQueue {
 public:
  /// Returns once some thread has called make(held, tickets) with this ticket among them. That must
  /// not throw, and no caller's cancellation reaches it.
  template <class Make>
  void run(Ticket& ticket, std::timed_mutex& writer_mutex, Make make) {
    Waiter self{.ticket = &ticket};
    if (!wait_for_turn(self)) return;
    std::unique_lock<std::timed_mutex> held;
    try {
      held = lock_unless_cancelled(writer_mutex);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      std::erase(waiting_, &self);
      hand_over();
      throw;
    }

    std::unique_lock lock(mutex_);
    const std::vector<Waiter*> group = std::exchange(waiting_, {});
    lock.unlock();
    std::vector<Ticket*> tickets(group.size());
    std::ranges::transform(group, tickets.begin(), &Waiter::ticket);
    const CancelScope* const scope = std::exchange(CallContext::current().scope, nullptr);
    make(held, std::span<Ticket* const>(tickets));
    CallContext::current().scope = scope;
    held.unlock();

    lock.lock();
    for (Waiter* waiter : group) waiter->tell(Turn::kDone);
    hand_over();
  }

 private:
  enum class Turn { kWaits, kLeads, kDone };
  struct Waiter {
    // Requires the mutex. One that is awake may be gone as soon as it is done.
    void tell(Turn its_turn) {
      wake.notify_one();
      turn = its_turn;
    }

    Ticket* ticket;
    std::atomic<Turn> turn = Turn::kWaits;
    std::condition_variable wake{};
  };

  // Returns whether this thread is to lead.
  bool wait_for_turn(Waiter& self) {
    std::unique_lock lock(mutex_);
    waiting_.push_back(&self);
    if (leader_ == nullptr) hand_over();
    lock.unlock();
    // Waking a group of sleepers takes longer than the sync of a fast drive.
    const auto is_over = [&] { return self.turn != Turn::kWaits; };
    const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
    while (!is_over() && std::chrono::steady_clock::now() < until) std::this_thread::yield();
    if (is_over()) return self.turn == Turn::kLeads;

    lock.lock();
    std::exception_ptr cancelled;
    while (!self.wake.wait_for(lock, kWaitSlice, is_over)) {
      lock.unlock();
      try {
        check_cancelled();
      } catch (...) {
        cancelled = std::current_exception();
      }
      lock.lock();
      if (!cancelled || std::erase(waiting_, &self) == 0) continue;  // it is being made
      if (leader_ == &self) hand_over();
      std::rethrow_exception(cancelled);
    }
    return self.turn == Turn::kLeads;
  }

  void hand_over() {
    leader_ = waiting_.empty() ? nullptr : waiting_.front();
    if (leader_ != nullptr) leader_->tell(Turn::kLeads);
  }

  std::mutex mutex_;
  std::vector<Waiter*> waiting_;
  Waiter* leader_ = nullptr;
};

}  // namespace edgeloam::storage
