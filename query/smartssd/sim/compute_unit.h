#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>

#include "query/smartssd/abi/kernel_abi.h"

namespace edgeloam::query::sim {

/// The card's memory, as a compute unit reaches it.
class MemoryPort {
 public:
  virtual ~MemoryPort() = default;

  /// Throws std::out_of_range unless all the bytes lie in one of the run's buffers.
  virtual std::span<std::byte> access(std::uint64_t address, std::size_t bytes) = 0;
};

/// The kernel's registers by word, from offset 0.
using Registers = std::span<const std::uint32_t>;

inline std::uint64_t value_of(Registers registers, int argument) {
  const std::size_t word = kernel::register_offset(argument) / 4;
  if (word + kernel::register_bytes(argument) / 4 > registers.size())
    throw std::out_of_range("the command lacks an argument");
  return registers[word] |
         (argument < kernel::kBufferCount ? std::uint64_t{registers[word + 1]} << 32 : 0);
}

/// What plays the kernel of kernel_abi.h. It knows only its registers and the memory.
class ComputeUnit {
 public:
  virtual ~ComputeUnit() = default;

  /// Returns the status registers. Throws where the kernel leaves its buffers or breaks the bus's
  /// rules.
  virtual kernel::Status run(Registers registers, MemoryPort& memory) = 0;
};

/// The kernel in C++.
std::unique_ptr<ComputeUnit> sampler_model();

/// How the memory behind the RTL behaves. All ports together move a line a cycle, as one bank of
/// DDR4 does at best.
struct MemoryTiming {
  unsigned latency = 60;
  unsigned jitter = 0;         ///< Up to this many cycles more.
  unsigned stall_percent = 0;  ///< How often a channel that could move does not.
  unsigned seed = 1;           ///< Also for what the kernel's flip-flops hold before its reset.
  std::uint64_t refused_burst = UINT64_MAX;  ///< This one of each run gets an error response.
};

/// The Verilated kernel, with the build's number of lanes; and for tests, with one.
std::unique_ptr<ComputeUnit> rtl_kernel(const MemoryTiming& timing = {});
std::unique_ptr<ComputeUnit> one_lane_rtl_kernel(const MemoryTiming& timing = {});

}  // namespace edgeloam::query::sim
