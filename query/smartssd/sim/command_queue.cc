#include "query/smartssd/sim/command_queue.h"

#include <ert.h>
#include <fmt/format.h>

#include <utility>

#include <pthread.h>
#include "storage/format/page.h"

namespace edgeloam::query::sim {
namespace {

ert_start_kernel_cmd& packet_in(const CardBuffer& buffer) {
  return *reinterpret_cast<ert_start_kernel_cmd*>(buffer.host_view);
}

bool never_ends(Fault::Kind fault) { return fault == Fault::kTimeOut || fault == Fault::kLost; }

}  // namespace

CommandQueue::CommandQueue(CardMemory& memory, MakeUnit make_unit)
    : memory_(memory),
      make_unit_(std::move(make_unit)),
      scheduler_([this](const std::stop_token& stop) { schedule(stop); }) {}

void CommandQueue::reset() {
  const std::scoped_lock lock(mutex_);
  runs_with_work_ = 0;
  lost_ = false;
  for (Command& command : commands_) command.fault = Fault::kNone;
  changed_.notify_one();
}

bool CommandQueue::submit(std::shared_ptr<CardBuffer> buffer) {
  const ert_start_kernel_cmd& packet = packet_in(*buffer);
  const std::span words(reinterpret_cast<const std::uint32_t*>(buffer->host_view),
                        1 + packet.count);
  // After the header come the masks that choose a compute unit, and then its registers.
  const std::size_t first_register = 2 + packet.extra_cu_masks;
  if (lost_ || packet.opcode != ERT_START_CU || words.size_bytes() > buffer->on_card.size() ||
      words.size() < first_register + kernel::register_offset(kernel::kArgumentCount) / 4)
    return false;
  const Registers registers = words.subspan(first_register);

  Fault fault = Fault::current();
  const std::scoped_lock lock(mutex_);
  const bool has_work = value_of(registers, kernel::kSliceCount) != 0;
  if (fault.kind >= Fault::kTimeOut && (!has_work || runs_with_work_++ < fault.number)) fault = {};
  lost_ = fault.kind == Fault::kLost;
  commands_.push_back({.buffer = std::move(buffer),
                       .registers = registers,
                       .port = std::make_unique<CardMemory::Port>(memory_, registers),
                       .fault = fault.kind});
  changed_.notify_one();
  return true;
}

void CommandQueue::schedule(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "simulated card");  // so that its time can be told apart
  std::unique_lock lock(mutex_);
  while (changed_.wait(
      lock, stop, [&] { return !commands_.empty() && !never_ends(commands_.front().fault); })) {
    Command command = std::move(commands_.front());
    commands_.pop_front();
    lock.unlock();
    execute(command);
    lock.lock();
  }
}

void CommandQueue::execute(Command& command) {
  ert_start_kernel_cmd& packet = packet_in(*command.buffer);
  ert_packet finished{};
  finished.header = packet.header;
  finished.state =
      command.fault == Fault::kErrorState ? ERT_CMD_STATE_ERROR : ERT_CMD_STATE_COMPLETED;
  try {
    const auto byte_of = [&](kernel::Argument buffer, std::uint64_t offset) -> std::byte& {
      return command.port->access(value_of(command.registers, buffer) + offset, 1).front();
    };
    for (std::uint64_t edge = 0;
         command.fault == Fault::kBitFlip && edge < value_of(command.registers, kernel::kEdgeCount);
         edge += storage::kEdgesPerPage)
      byte_of(kernel::kChunks, 4 * edge) ^= std::byte{1};
    if (!unit_) unit_ = make_unit_();
    if (command.fault != Fault::kErrorState) unit_->run(command.registers, *command.port);
    if (command.fault == Fault::kOtherVersion)
      byte_of(kernel::kSlices, 0) = std::byte{kernel::kVersion + 1};
    if (command.fault == Fault::kBadWrite &&
        command.port->is_peer_to_peer(value_of(command.registers, kernel::kResults)))
      byte_of(kernel::kResults, 0) ^= std::byte{1};
  } catch (const std::exception& error) {
    fmt::print(stderr, "simulated card: {}\n", error.what());
    finished.state = ERT_CMD_STATE_ERROR;
    unit_.reset();
  }
  command.port.reset();
  // XRT reads the state with no lock, and then the results.
  std::atomic_ref(packet.header).store(finished.header, std::memory_order_release);
}

}  // namespace edgeloam::query::sim
