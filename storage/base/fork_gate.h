// What fork() and exit() must wait for. Both go on beside this process's other threads: a child
// inherits the mutexes that those hold, and exit() destroys the static objects that they use.
#pragma once

#include <shared_mutex>

namespace edgeloam {

struct ForkGate {
  void lock_shared();
  void unlock_shared();
};

/// Makes fork() wait while it is held. It goes around each lock that a child may need, and is taken
/// before that lock. A thread may hold it twice.
std::shared_lock<ForkGate> hold_off_forks();

/// The same, and exit() waits too. It is for calls into libraries that have static objects. Once
/// exit() has begun, it throws on every other thread.
std::shared_lock<ForkGate> hold_off_exit();
/// Makes exit() wait before it destroys the static objects that exist by now.
void guard_statics_at_exit();

/// One more in a forked child than in its parent.
unsigned fork_depth();

}  // namespace edgeloam
