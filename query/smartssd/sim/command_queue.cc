#include "query/smartssd/sim/command_queue.h"

#include <ert.h>

#include <atomic>
#include <stdexcept>
#include <utility>

namespace edgeloam::query::sim {
namespace {

ert_start_kernel_cmd& packet_in(const CardBuffer& buffer) {
  return *reinterpret_cast<ert_start_kernel_cmd*>(buffer.host_view);
}

// After the header come the masks that choose a compute unit, and then its registers.
std::size_t words_before_registers(const ert_start_kernel_cmd& packet) {
  return 2 + packet.extra_cu_masks;
}

}  // namespace

CommandQueue::CommandQueue(CardMemory& memory)
    : memory_(memory), scheduler_([this](const std::stop_token& stop) { schedule(stop); }) {}

bool CommandQueue::submit(std::shared_ptr<CardBuffer> command) {
  const ert_start_kernel_cmd& packet = packet_in(*command);
  const std::size_t words = 1 + packet.count;
  if (packet.opcode != ERT_START_CU || words < words_before_registers(packet) ||
      words * sizeof(std::uint32_t) > command->on_card.size()) {
    return false;
  }
  const std::scoped_lock lock(mutex_);
  commands_.push(std::move(command));
  submitted_.notify_one();
  return true;
}

bool CommandQueue::await_completion(std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex_);
  completed_.wait_for(lock, timeout, [&] { return unreported_completion_; });
  return std::exchange(unreported_completion_, false);
}

void CommandQueue::schedule(const std::stop_token& stop) {
  while (true) {
    std::shared_ptr<CardBuffer> command;
    {
      std::unique_lock lock(mutex_);
      if (!submitted_.wait(lock, stop, [&] { return !commands_.empty(); })) return;
      command = std::move(commands_.front());
      commands_.pop();
    }
    execute(*command);
    const std::scoped_lock lock(mutex_);
    unreported_completion_ = true;
    completed_.notify_all();
  }
}

void CommandQueue::execute(const CardBuffer& command) {
  ert_start_kernel_cmd& packet = packet_in(command);
  const std::span words(reinterpret_cast<const std::uint32_t*>(command.host_view),
                        1 + packet.count);
  ert_packet finished{};
  finished.header = packet.header;
  finished.state = ERT_CMD_STATE_COMPLETED;
  try {
    CardMemory::Port port(memory_);
    run_sampler_model(words.subspan(words_before_registers(packet)), port);
  } catch (const std::exception&) {
    finished.state = ERT_CMD_STATE_ERROR;
  }
  // XRT reads the state with no lock, and then the results.
  std::atomic_ref(packet.header).store(finished.header, std::memory_order_release);
}

}  // namespace edgeloam::query::sim
