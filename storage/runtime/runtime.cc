#include "storage/runtime/runtime.h"

#include <chrono>
#include <tuple>

#include "storage/base/fail.h"
#include "storage/base/fork_gate.h"
#include "storage/runtime/machine.h"

namespace edgeloam {
namespace {

// Reading the cgroups takes half as long as opening a store, so an answer serves for a second.
MachineShare recent_share() {
  using Clock = std::chrono::steady_clock;
  thread_local std::tuple<unsigned, Clock::time_point, MachineShare> last{};
  if (std::get<0>(last) != fork_depth() || Clock::now() >= std::get<1>(last))
    last = {fork_depth(), Clock::now() + std::chrono::seconds(1), machine_share()};
  return std::get<2>(last);
}

template <class Part, class Size>
std::shared_ptr<Part> shared_part(int id, Size size, Size MachineShare::* usual) {
  if (id == 0 && size != 0) return std::make_shared<Part>(size);
  const auto no_fork = hold_off_forks();
  static std::mutex mutex;
  static auto& parts = *new std::map<std::tuple<unsigned, int, Size>, std::weak_ptr<Part>>;
  const std::scoped_lock lock(mutex);
  std::erase_if(parts, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Part>& known = parts[{fork_depth(), size != 0 ? id : 0, size}];
  std::shared_ptr<Part> part = known.lock();
  if (!part) known = part = std::make_shared<Part>(size != 0 ? size : recent_share().*usual);
  return part;
}

}  // namespace

Runtime::Runtime(const Resources& resources) : resources_(resources) {
  constexpr int kMaxThreads = 1024;
  if (resources.threads < 0 || resources.threads > kMaxThreads) {
    fail(ErrorCode::kInvalidArgument, "the thread count must be from 1 to {}, not {}", kMaxThreads,
         resources.threads);
  }
  memory_ = shared_part<MemoryPool>(resources.runtime_id, resources.memory_bytes,
                                    &MachineShare::memory_bytes);
  scheduler_ = shared_part<Scheduler>(
      resources.runtime_id, static_cast<unsigned>(resources.threads), &MachineShare::threads);
}

}  // namespace edgeloam
