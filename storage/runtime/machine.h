#pragma once

#include <cstdint>
#include <filesystem>

namespace edgeloam {

/// What this process may use, where the user has not said.
struct MachineShare {
  unsigned threads;
  std::uint64_t memory_bytes;
};

/// Within the process's cores and its cgroups, and divided among torchrun's ranks on this host.
MachineShare machine_share();
/// The same for the /proc and the cgroup files under `root`. `job_cores` are those of all ranks.
MachineShare machine_share(const std::filesystem::path& root, unsigned cores, unsigned job_cores,
                           unsigned ranks);

}  // namespace edgeloam
