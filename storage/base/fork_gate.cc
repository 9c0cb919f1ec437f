#include "storage/base/fork_gate.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <mutex>

#include "storage/base/fail.h"

namespace edgeloam {
namespace {

std::shared_mutex fork_gate;
std::mutex fork_turnstile;  // so that holders who overlap cannot keep a fork waiting for ever
thread_local unsigned fork_gate_holds = 0;
ForkGate fork_gate_handle;

std::atomic<unsigned> forks_so_far = 0;
std::atomic<bool> process_exits = false;
thread_local bool thread_called_exit = false;

void shut_fork_gate() {
  fork_turnstile.lock();
  fork_gate.lock();
}

void open_fork_gate() {
  fork_gate.unlock();
  fork_turnstile.unlock();
}

// Only the thread that shut the gate may open it, and the child's has another id.
void renew_fork_gate() {
  std::construct_at(&fork_gate);
  fork_turnstile.unlock();
  ++forks_so_far;
}

[[maybe_unused]] const int fork_gate_installed =
    pthread_atfork(shut_fork_gate, open_fork_gate, renew_fork_gate);

}  // namespace

void ForkGate::lock_shared() {
  if (fork_gate_holds++ != 0) return;
  const std::scoped_lock turn(fork_turnstile);
  fork_gate.lock_shared();
}

void ForkGate::unlock_shared() {
  if (--fork_gate_holds == 0) fork_gate.unlock_shared();
}

std::shared_lock<ForkGate> hold_off_forks() { return std::shared_lock(fork_gate_handle); }

std::shared_lock<ForkGate> hold_off_exit() {
  auto held = hold_off_forks();
  if (process_exits && !thread_called_exit) fail(ErrorCode::kIo, "the process is exiting");
  return held;
}

void guard_statics_at_exit() {
  std::atexit([] {
    process_exits = thread_called_exit = true;
    shut_fork_gate();
    open_fork_gate();
  });
}

unsigned fork_depth() { return forks_so_far.load(std::memory_order_relaxed); }

}  // namespace edgeloam
