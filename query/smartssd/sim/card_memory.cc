#include "query/smartssd/sim/card_memory.h"

#include <fmt/format.h>
#include <xrt_mem.h>

#include <cstdlib>
#include <new>
#include <stdexcept>

#include <algorithm>
#include "storage/base/arithmetic.h"
#include "storage/format/page.h"

namespace edgeloam::query::sim {

CardMemory::Handle CardMemory::allocate(std::size_t bytes, unsigned flags, std::byte* host_copy) {
  const std::scoped_lock lock(mutex_);
  const Fault fault = Fault::current();
  // Commands are in the host's memory.
  const bool squeezed = fault.kind == Fault::kLittleMemory && (flags & XCL_BO_FLAGS_EXECBUF) == 0;
  if (bytes == 0 ||
      bytes_in_use_.at(squeezed ? 1 : 0) + bytes > (squeezed ? fault.number << 10 : kMemoryBytes) ||
      (fault.kind == Fault::kNoPeerToPeer && (flags & XCL_BO_FLAGS_P2P) != 0))
    throw std::bad_alloc();
  auto buffer = std::make_shared<CardBuffer>();
  buffer->address = next_address_;
  buffer->flags = flags;
  buffer->is_squeezed = squeezed;
  auto freed =
      (flags & XCL_BO_FLAGS_EXECBUF) == 0 ? freed_.extract(bytes) : decltype(freed_)::node_type();
  buffer->on_card = freed ? std::move(freed.mapped()) : LargeArray<std::byte>(bytes);
  buffer->host_view = host_copy != nullptr ? host_copy : buffer->on_card.data();
  next_address_ += round_up(bytes, storage::kPageBytes) + storage::kPageBytes;
  bytes_in_use_.at(squeezed ? 1 : 0) += bytes;
  buffers_.emplace(++last_handle_, std::move(buffer));
  return last_handle_;
}

void CardMemory::release(Handle handle) {
  const std::scoped_lock lock(mutex_);
  const auto entry = buffers_.extract(handle);
  if (!entry) return;
  if (entry.mapped()->commands_using != 0) {
    fmt::print(stderr, "simulated card: the host freed a buffer that a live command uses\n");
    std::abort();
  }
  CardBuffer& buffer = *entry.mapped();
  const std::size_t bytes = buffer.on_card.size();
  bytes_in_use_.at(buffer.is_squeezed ? 1 : 0) -= bytes;
  if ((buffer.flags & XCL_BO_FLAGS_EXECBUF) == 0) freed_.emplace(bytes, std::move(buffer.on_card));
}

std::shared_ptr<CardBuffer> CardMemory::find(Handle handle) const {
  const std::scoped_lock lock(mutex_);
  return buffers_.contains(handle) ? buffers_.at(handle) : nullptr;
}

CardMemory::Port::Port(CardMemory& memory, Registers registers) : memory_(memory) {
  const std::scoped_lock lock(memory_.mutex_);
  for (int argument = 0; argument < kernel::kBufferCount; ++argument) {
    for (const auto& [handle, buffer] : memory_.buffers_) {
      if (buffer->address == value_of(registers, argument))
        ++buffers_.emplace_back(buffer.get())->commands_using;
    }
  }
}

CardMemory::Port::~Port() {
  const std::scoped_lock lock(memory_.mutex_);
  for (CardBuffer* buffer : buffers_) --buffer->commands_using;
}

std::span<std::byte> CardMemory::Port::access(std::uint64_t address, std::size_t bytes) {
  for (CardBuffer* buffer : buffers_) {
    if (address >= buffer->address && address + bytes <= buffer->address + buffer->on_card.size())
      return buffer->on_card.span().subspan(address - buffer->address, bytes);
  }
  throw std::out_of_range("the kernel reached outside its buffers");
}

bool CardMemory::Port::is_peer_to_peer(std::uint64_t address) const {
  return std::ranges::any_of(buffers_, [&](const CardBuffer* buffer) {
    return buffer->address == address && (buffer->flags & XCL_BO_FLAGS_P2P) != 0;
  });
}

}  // namespace edgeloam::query::sim
