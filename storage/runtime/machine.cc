#include "storage/runtime/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "storage/base/arithmetic.h"

namespace edgeloam {
namespace {

namespace fs = std::filesystem;

unsigned cores_of(pid_t process) {
  cpu_set_t cores;
  return sched_getaffinity(process, sizeof cores, &cores) == 0
             ? CPU_COUNT(&cores)
             : std::thread::hardware_concurrency();
}

// The folders of the process's cgroup and of its parents, in the hierarchy of version 1 that has
// the controller, or for no controller in that of version 2.
std::vector<fs::path> cgroup_folders(const fs::path& root, const std::string& controller) {
  const auto names_it = [&](const std::string& list) {
    return ("," + list + ",").find("," + controller + ",") != std::string::npos;
  };
  std::vector<fs::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, list, group;
       getline(groups, id, ':') && getline(groups, list, ':') && getline(groups, group);) {
    if (!names_it(list)) continue;
    std::ifstream mounts(root / "proc/self/mountinfo");
    for (std::string line; getline(mounts, line);) {
      std::istringstream words(line);
      std::string word, top, point, type, options;
      for (words >> word >> word >> word >> top >> point; words >> word && word != "-";) {
      }
      words >> type >> word >> options;
      if (controller.empty() ? type != "cgroup2" : type != "cgroup" || !names_it(options)) continue;
      // A container's mount starts at its own group.
      folders.push_back(root / fs::path(point).relative_path());
      for (const fs::path& name : fs::path(group).lexically_relative(top)) {
        if (name == "..") break;
        folders.push_back(folders.back() / name);
      }
    }
  }
  return folders;
}

// 0 for a missing file, and for "max" or -1.
std::uint64_t number_in(const fs::path& file, int position = 0) {
  std::ifstream words(file);
  std::int64_t number = 0;
  for (int i = 0; i <= position; ++i) words >> number;
  return words && number > 0 ? number : 0;
}

}  // namespace

MachineShare machine_share(const fs::path& root, unsigned cores, unsigned job_cores,
                           unsigned ranks) {
  std::uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::ifstream meminfo(root / "proc/meminfo");
  for (std::string word; meminfo >> word && word != "MemAvailable:";) {
  }
  if (std::uint64_t kib = 0; meminfo >> kib) bytes = kib << 10;

  std::uint64_t threads = std::max(cores, job_cores);
  for (const char* controller : {"", "memory", "cpu"}) {
    for (const fs::path& folder : cgroup_folders(root, controller)) {
      for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
        if (const std::uint64_t limit = number_in(folder / file)) bytes = std::min(bytes, limit);
      }
      const bool is_version2 = *controller == '\0';
      const auto quota = number_in(folder / (is_version2 ? "cpu.max" : "cpu.cfs_quota_us"));
      const auto period =
          is_version2 ? number_in(folder / "cpu.max", 1) : number_in(folder / "cpu.cfs_period_us");
      if (quota != 0 && period != 0) threads = std::min(threads, divide_up(quota, period));
    }
  }
  return {.threads = static_cast<unsigned>(std::clamp<std::uint64_t>(threads / ranks, 1, cores)),
          .memory_bytes = bytes / 5 * 4 / ranks};
}

// A rank that is bound to its own cores keeps them all, which its parent's cores show.
MachineShare machine_share() {
  const char* local_ranks = secure_getenv("LOCAL_WORLD_SIZE");
  const long ranks = local_ranks != nullptr ? std::strtol(local_ranks, nullptr, 10) : 1;
  return machine_share("/", cores_of(0), cores_of(getppid()), std::clamp(ranks, 1L, 4096L));
}

}  // namespace edgeloam
