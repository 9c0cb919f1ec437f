#include "storage/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace edgeloam {

void run_workers(unsigned workers, const std::function<void(unsigned)>& work) {
  std::mutex mutex;
  std::exception_ptr first_error;
  const auto guarded = [&](unsigned worker) {
    try {
      work(worker);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!first_error) first_error = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> others;
    for (unsigned worker = 1; worker < workers; ++worker) others.emplace_back(guarded, worker);
    guarded(0);
  }
  if (first_error) std::rethrow_exception(first_error);
}

void parallel_for(unsigned workers, std::size_t tasks,
                  const std::function<void(std::size_t, unsigned)>& work) {
  std::atomic<std::size_t> next = 0;
  run_workers(static_cast<unsigned>(std::min<std::size_t>(workers, tasks)), [&](unsigned worker) {
    try {
      for (std::size_t task = next++; task < tasks; task = next++) work(task, worker);
    } catch (...) {
      next = tasks;
      throw;
    }
  });
}

void parallel_rounds(unsigned workers, std::size_t tasks,
                     const std::function<void(std::size_t)>& work,
                     const std::function<bool()>& goes_on) {
  if (tasks == 0) {
    while (goes_on()) {
    }
    return;
  }
  // Tickets number the tasks of all rounds, and those below `open` may run.
  std::atomic<std::size_t> next_ticket = 0;
  std::atomic<std::size_t> open = tasks;
  std::atomic<std::size_t> finished = 0;
  std::atomic<bool> over = false;
  run_workers(static_cast<unsigned>(std::min<std::size_t>(workers, tasks)),
              [&](unsigned /*worker*/) {
                try {
                  while (true) {
                    const std::size_t ticket = next_ticket++;
                    while (ticket >= open && !over) std::this_thread::yield();
                    if (over) return;
                    work(ticket % tasks);
                    if (++finished % tasks != 0) continue;
                    if (!goes_on()) over = true;
                    open += tasks;
                  }
                } catch (...) {
                  over = true;
                  throw;
                }
              });
}

}  // namespace edgeloam
