// What a thread knows of the call that it works for: what cancels it, how urgent it is, and who
// made it. The scheduler hands this on to the threads that help, so no function has to pass it.
#pragma once

#include <edgeloam/cancel.h>

#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

namespace edgeloam {

enum class Priority {
  kForeground,  ///< Someone waits for it.
  kBackground,  ///< Work ahead of a reader, and upkeep.
  kUrgent,      ///< Another rank waits for it, whose cores may be idle meanwhile.
};

struct CallContext {
  /// This thread's.
  static CallContext& current();

  const CancelScope* scope = nullptr;  ///< The innermost.
  Priority priority = Priority::kForeground;
  std::thread::id caller = std::this_thread::get_id();
};

/// While it lives, nothing cancels this thread's work.
class Uncancellable {
 public:
  Uncancellable() : outer_(std::exchange(CallContext::current().scope, nullptr)) {}
  Uncancellable(const Uncancellable&) = delete;
  Uncancellable& operator=(const Uncancellable&) = delete;
  ~Uncancellable() { CallContext::current().scope = outer_; }

 private:
  const CancelScope* outer_;
};

/// How long a wait goes without check_cancelled().
inline constexpr std::chrono::milliseconds kWaitSlice{10};

/// Throws if the call is cancelled. It takes a few nanoseconds, and every long loop calls it.
void check_cancelled();

/// The system may let a thread that wakes wait several milliseconds for a busy core. So for a
/// second after this, background work offers its core now and then, in check_cancelled() and
/// give_way(). It does not always do so, since that costs it its share beside a busy trainer.
void expect_point_queries();
void give_way();

/// For a mutex that another call may hold for long.
std::unique_lock<std::timed_mutex> lock_unless_cancelled(std::timed_mutex& mutex);

}  // namespace edgeloam
