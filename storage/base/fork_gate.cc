#include "storage/base/fork_gate.h"

#include <pthread.h>

#include <memory>

namespace edgeloam {
namespace {

std::shared_mutex fork_gate;

// The child makes a new one, since only the thread that shut the gate may open it.
[[maybe_unused]] const int fork_gate_installed = pthread_atfork(
    [] { fork_gate.lock(); }, [] { fork_gate.unlock(); }, [] { std::construct_at(&fork_gate); });

}  // namespace

std::shared_lock<std::shared_mutex> hold_off_forks() { return std::shared_lock(fork_gate); }

}  // namespace edgeloam
