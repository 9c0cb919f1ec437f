#include "storage/runtime/crew.h"

#include <chrono>
#include <utility>

namespace edgeloam {
namespace {

// False once that has taken a few milliseconds. It soon offers its core, for which the thread that
// it waits for may be waiting.
template <class Ready>
bool spin_until(Ready ready) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  for (unsigned turn = 1; !ready(); ++turn) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
    if (turn % 64 != 0) continue;
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > 3ms) return false;
    if (waited > 20us) std::this_thread::yield();
  }
  return true;
}

}  // namespace

void Crew::for_each(std::size_t tasks, const Workers::Work& work) {
  const unsigned wanted = workers_.at_most(tasks).count;
  if (wanted == 1) return workers_.for_each(tasks, work);
  for (unsigned worker = 1; worker < wanted; ++worker) {
    if (!is_hired_[worker] && !is_hired_[worker].exchange(true)) hire(worker);
  }
  for (unsigned worker = 0; worker < wanted; ++worker) {
    shares_[worker].next.store(tasks * worker / wanted, std::memory_order_relaxed);
    shares_[worker].end = tasks * (worker + 1) / wanted;
  }
  used_ = wanted;
  work_ = &work;
  call_ = CallContext::current();
  ++round_;
  take_tasks(0);
  ++round_;
  if (!spin_until([&] { return inside_ == 0; })) {
    const Blocking for_the_helpers;  // one that has read from a drive needs a slot to go on
    while (inside_ != 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  if (!has_failed_) return;
  has_failed_ = false;
  std::rethrow_exception(std::exchange(error_, nullptr));
}

void Crew::hire(unsigned worker) {
  ++queued_;
  helpers_.run([this, worker] {
    --queued_;
    help(worker);
  });
}

void Crew::help(unsigned worker) {
  const std::stop_token dismissed = helpers_.token();
  const CallContext own = CallContext::current();
  for (std::uint64_t seen = 0;;) {
    const std::uint64_t last = seen;
    const auto is_new = [&] { return seen % 2 == 1 && seen != last; };
    spin_until([&] {
      seen = round_;
      return is_new() || dismissed.stop_requested() || is_in_the_way();
    });
    if (!is_new()) break;
    ++inside_;
    bool is_done = true;
    if (round_ == seen) {
      CallContext::current() = call_;
      is_done = take_tasks(worker);
      CallContext::current() = own;
    }
    --inside_;
    if (!is_done) return hire(worker);
  }
  is_hired_[worker] = false;
}

// False where a helper has stopped to let other work have a turn.
bool Crew::take_tasks(unsigned worker) {
  try {
    for (unsigned turn = 0; turn < used_ && worker < used_; ++turn) {
      Share& share = shares_[(worker + turn) % used_];
      while (share.next < share.end) {
        const std::size_t task = share.next++;
        if (task >= share.end) break;
        if (has_failed_) return true;
        check_cancelled();
        (*work_)(task, worker);
        if (worker != 0 && is_in_the_way()) return false;
      }
    }
  } catch (...) {
    if (!has_failed_.exchange(true)) error_ = std::current_exception();
  }
  return true;
}

}  // namespace edgeloam
