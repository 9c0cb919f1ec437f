#include "query/smartssd/sim/card_memory.h"

#include <new>
#include <stdexcept>

#include "storage/base/arithmetic.h"
#include "storage/format/page.h"

namespace edgeloam::query::sim {

CardMemory::Handle CardMemory::allocate(std::size_t bytes, unsigned flags, std::byte* host_copy) {
  const std::scoped_lock lock(mutex_);
  if (bytes == 0 || bytes > kMemoryBytes - bytes_in_use_) throw std::bad_alloc();
  auto buffer = std::make_shared<CardBuffer>();
  buffer->address = next_address_;
  buffer->flags = flags;
  buffer->on_card = LargeArray<std::byte>(bytes);
  buffer->host_view = host_copy != nullptr ? host_copy : buffer->on_card.data();
  next_address_ += round_up(bytes, storage::kPageBytes) + storage::kPageBytes;
  bytes_in_use_ += bytes;
  buffers_.emplace(++last_handle_, std::move(buffer));
  return last_handle_;
}

void CardMemory::release(Handle handle) {
  const std::scoped_lock lock(mutex_);
  if (const auto entry = buffers_.extract(handle)) bytes_in_use_ -= entry.mapped()->on_card.size();
}

std::shared_ptr<CardBuffer> CardMemory::find(Handle handle) const {
  const std::scoped_lock lock(mutex_);
  return buffers_.contains(handle) ? buffers_.at(handle) : nullptr;
}

std::span<std::byte> CardMemory::Port::access(std::uint64_t address, std::size_t bytes) {
  const std::scoped_lock lock(memory_.mutex_);
  for (const auto& [handle, buffer] : memory_.buffers_) {
    if (address >= buffer->address && address + bytes <= buffer->address + buffer->on_card.size()) {
      return reached_.emplace_back(buffer)->on_card.span().subspan(address - buffer->address,
                                                                   bytes);
    }
  }
  throw std::out_of_range("no buffer at this address");
}

}  // namespace edgeloam::query::sim
