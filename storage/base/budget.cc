#include "storage/base/budget.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

#include "storage/base/fail.h"

namespace edgeloam {
namespace {

constexpr int kMaxThreads = 1024;

unsigned usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return std::thread::hardware_concurrency();
  return CPU_COUNT(&cores);
}

std::uint64_t available_memory() {
  std::uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::ifstream meminfo("/proc/meminfo");
  for (std::string word; meminfo >> word;) {
    if (std::uint64_t kib = 0; word == "MemAvailable:" && meminfo >> kib) {
      bytes = kib << 10;
      break;
    }
  }
  // A container's limit does not show in meminfo.
  if (std::uint64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit) {
    bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace

Budget::Budget(const Resources& resources)
    : threads(resources.threads != 0 ? resources.threads : usable_cores()),
      memory_bytes(resources.memory_bytes != 0 ? resources.memory_bytes
                                               : available_memory() / 5 * 4) {
  if (resources.threads < 0 || resources.threads > kMaxThreads) {
    fail(ErrorCode::kInvalidArgument, "the thread count must be from 1 to {}, not {}", kMaxThreads,
         resources.threads);
  }
}

void Budget::require(std::uint64_t bytes, std::string_view work) const {
  if (bytes > memory_bytes) {
    fail(ErrorCode::kOutOfMemory, "{} needs at least {} of memory, but the budget is {}", work,
         format_bytes(bytes), format_bytes(memory_bytes));
  }
}

}  // namespace edgeloam
