// Fork and join on threads that live for one call. With no pool there is nothing for a forked
// child to inherit, and ThreadSanitizer sees every hand-over.
#pragma once

#include <cstddef>
#include <functional>

namespace edgeloam {

/// Runs `work(worker)` on `workers` threads, the caller's among them, and rethrows the first error.
void run_workers(unsigned workers, const std::function<void(unsigned worker)>& work);

/// Runs `work(task, worker)` for each task, starting them in order. None starts after one fails.
void parallel_for(unsigned workers, std::size_t tasks,
                  const std::function<void(std::size_t task, unsigned worker)>& work);

/// Runs all the tasks, then `goes_on` alone, and again while that says so. The threads stay for all
/// rounds, since a round may be over before a new thread has found a core.
void parallel_rounds(unsigned workers, std::size_t tasks,
                     const std::function<void(std::size_t task)>& work,
                     const std::function<bool()>& goes_on);

}  // namespace edgeloam
