#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "query/smartssd/sim/card_memory.h"

namespace edgeloam::query::sim {

/// A card's scheduler: it runs XRT's start commands on the compute unit, in order, on a thread of
/// its own, so that the host overlaps with it as it would with hardware. It also plays the faults
/// that strike a run.
class CommandQueue {
 public:
  using MakeUnit = std::function<std::unique_ptr<ComputeUnit>()>;

  CommandQueue(CardMemory& memory, MakeUnit make_unit);

  /// As loading an xclbin does. It brings a lost card back, and lets a stuck run end.
  void reset();
  /// False unless the buffer holds a whole start command.
  bool submit(std::shared_ptr<CardBuffer> buffer);
  bool lost() const { return lost_; }

 private:
  struct Command {
    std::shared_ptr<CardBuffer> buffer;
    Registers registers;
    std::unique_ptr<CardMemory::Port> port;
    Fault::Kind fault;
  };

  void schedule(const std::stop_token& stop);
  void execute(Command& command);

  CardMemory& memory_;
  MakeUnit make_unit_;
  std::unique_ptr<ComputeUnit> unit_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Command> commands_;
  std::uint64_t runs_with_work_ = 0;
  std::atomic<bool> lost_ = false;
  std::jthread scheduler_;
};

}  // namespace edgeloam::query::sim
