// What the XRT module offers. It is a separate shared object, loaded on demand, so that the library
// starts on a machine without XRT.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "query/sample/draw.h"
#include "query/smartssd/kernel_abi.h"

namespace edgeloam::query {

struct KernelRun {
  unsigned slot;
  std::uint32_t chunk_edges;
  std::span<const std::uint32_t> checksums;
  std::span<const kernel::Request> requests;
  std::uint32_t result_count;
  Selection selection;
};

struct KernelOutput {
  kernel::Status status;
  std::span<const std::uint32_t> results;  ///< Valid until the next run starts.
};

/// A card with the sampling kernel loaded. It has two chunk buffers, so that the drive can fill one
/// while the kernel reads the other. One thread at a time; failures throw edgeloam::Error.
class Card {
 public:
  static constexpr unsigned kSlots = 2;

  virtual ~Card() = default;

  /// Whether the chunk buffers are the card's own memory. If not, chunks cross the host's link.
  virtual bool peer_to_peer() const = 0;
  /// Page-aligned memory to read a chunk into. Requires that no run uses the slot.
  virtual std::span<std::byte> chunk_buffer(unsigned slot) = 0;

  /// These two require that no run is in flight.
  virtual void set_keys(std::span<const StreamKey> keys) = 0;
  virtual void start(const KernelRun& run) = 0;
  virtual KernelOutput wait() = 0;
};

class CardDriver {
 public:
  virtual ~CardDriver() = default;

  virtual std::string card_name(int index) const = 0;
  virtual std::unique_ptr<Card> open(int index, const std::filesystem::path& xclbin,
                                     std::size_t chunk_bytes) const = 0;
};

}  // namespace edgeloam::query

/// The module's one symbol.
extern "C" __attribute__((visibility("default"))) const edgeloam::query::CardDriver*
edgeloam_card_driver();
