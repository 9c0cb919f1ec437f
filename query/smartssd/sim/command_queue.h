#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <queue>
#include <thread>

#include "query/smartssd/sim/card_memory.h"

namespace edgeloam::query::sim {

/// A card's scheduler: it runs XRT's start commands on the compute unit, in order, on a thread of
/// its own, so that the host overlaps with it as it would with hardware.
class CommandQueue {
 public:
  explicit CommandQueue(CardMemory& memory);

  /// False unless the buffer holds a whole start command.
  bool submit(std::shared_ptr<CardBuffer> command);
  /// Whether any command has finished since the last call that said so.
  bool await_completion(std::chrono::milliseconds timeout);

 private:
  void schedule(const std::stop_token& stop);
  void execute(const CardBuffer& command);

  CardMemory& memory_;
  std::mutex mutex_;
  std::condition_variable_any submitted_;
  std::condition_variable completed_;
  std::queue<std::shared_ptr<CardBuffer>> commands_;
  bool unreported_completion_ = false;
  std::jthread scheduler_;
};

}  // namespace edgeloam::query::sim
