#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "query/smartssd/sim/sampler_model.h"
#include "query/smartssd/sim/simulated_cards.h"
#include "storage/base/mapping.h"

namespace edgeloam::query::sim {

/// A buffer object. `host_view` is `on_card` itself for P2P and command buffers; for the others it
/// is separate memory, so that a missing sync gives a wrong answer, as on hardware.
struct CardBuffer {
  std::uint64_t address = 0;
  unsigned flags = 0;
  LargeArray<std::byte> on_card;
  std::byte* host_view = nullptr;
};

/// A simulated card's DDR. Safe from many threads.
class CardMemory {
 public:
  using Handle = unsigned;

  /// `host_copy` may be null. Throws std::bad_alloc where the bank is full.
  Handle allocate(std::size_t bytes, unsigned flags, std::byte* host_copy);
  void release(Handle handle);
  /// Null for an unknown handle.
  std::shared_ptr<CardBuffer> find(Handle handle) const;

  /// One run's way in. What it has reached stays in memory even if the host frees it meanwhile.
  class Port : public MemoryPort {
   public:
    explicit Port(const CardMemory& memory) : memory_(memory) {}
    std::span<std::byte> access(std::uint64_t address, std::size_t bytes) override;

   private:
    const CardMemory& memory_;
    std::vector<std::shared_ptr<CardBuffer>> reached_;
  };

 private:
  mutable std::mutex mutex_;
  std::map<Handle, std::shared_ptr<CardBuffer>> buffers_;
  Handle last_handle_ = 0;
  std::uint64_t next_address_ = kMemoryBase;  // only rises, so that a stale address faults
  std::uint64_t bytes_in_use_ = 0;
};

}  // namespace edgeloam::query::sim
