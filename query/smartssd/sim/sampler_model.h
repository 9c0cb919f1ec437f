#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace edgeloam::query::sim {

/// The card's memory, as a compute unit reaches it.
class MemoryPort {
 public:
  virtual ~MemoryPort() = default;

  /// Throws std::out_of_range unless all the bytes lie in one allocated buffer.
  virtual std::span<std::byte> access(std::uint64_t address, std::size_t bytes) = 0;
};

/// The compute unit in C++: one run of the kernel in kernel_abi.h. It knows only its registers,
/// indexed by word, and the memory. A bus error comes out as std::out_of_range.
void run_sampler_model(std::span<const std::uint32_t> registers, MemoryPort& memory);

}  // namespace edgeloam::query::sim
