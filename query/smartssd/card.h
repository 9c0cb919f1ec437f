// What the XRT module offers. It is a separate shared object, loaded on demand, so that the library
// starts on a machine without XRT.
#pragma once

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "query/sample/draw.h"
#include "query/smartssd/kernel_abi.h"
#include "storage/format/page.h"
#include "storage/io/file.h"

namespace edgeloam::query {

/// A card has this many slots, so that the drive can fill one while the kernel samples another, and
/// the host takes the results of a third.
inline constexpr unsigned kCardSlots = 3;

/// The sizes of a slot's buffers.
struct CardBuffers {
  /// The most is where the drive's rate levels off. The least holds any one slice.
  static constexpr std::size_t kMostChunkBytes = 16 << 20;
  static constexpr std::size_t kLeastChunkBytes = 64 << 10;

  /// For each of that many cards.
  static CardBuffers within(std::uint64_t memory_bytes, unsigned cards) {
    return {std::clamp<std::size_t>(std::bit_floor(memory_bytes / 64 / cards), kLeastChunkBytes,
                                    kMostChunkBytes)};
  }

  std::size_t request_bytes() const { return chunk_bytes / 4; }
  std::size_t result_bytes() const { return chunk_bytes + storage::kPageBytes; }
  /// What all of a card's slots take of the host's memory, even with no P2P.
  std::size_t host_bytes() const {
    return kCardSlots * (chunk_bytes + request_bytes() + result_bytes());
  }

  std::size_t chunk_bytes = 0;  ///< A power of two.
};

struct CardSetup {
  std::string name;  ///< For messages.
  int index = 0;     ///< XRT's.
  std::filesystem::path xclbin;
  CardBuffers buffers;  ///< Smaller ones are taken where the card lacks the room.
  std::chrono::duration<double> timeout{};
  storage::File::ReadCall read_call = nullptr;
};

struct KernelRun {
  std::uint32_t edge_count = 0;
  std::span<const std::uint32_t> checksums{};
  std::uint32_t slice_count = 0;
  std::uint32_t request_lines = 0;
  std::uint32_t result_lines = 1;
};

/// A card with the sampling kernel loaded. Each slot may have a thread of its own, and their runs
/// take turns. Failures throw edgeloam::Error.
class Card {
 public:
  virtual ~Card() = default;

  virtual const std::string& name() const = 0;
  virtual CardBuffers buffers() const = 0;
  /// Whether the slots are the card's own memory. If not, chunks cross the host's link.
  virtual bool peer_to_peer() const = 0;

  /// Requires that no slot is in use.
  virtual void set_keys(std::span<const StreamKey> keys) = 0;

  virtual void fill(unsigned slot, const storage::File& file, std::uint64_t offset,
                    std::size_t bytes) = 0;
  /// Where the next run's requests go.
  virtual std::span<std::byte> requests(unsigned slot) = 0;
  /// Returns the results' buffer, which starts with a Status of this version.
  virtual std::span<const std::byte> run(unsigned slot, const KernelRun& run) = 0;
};

class CardDriver {
 public:
  virtual ~CardDriver() = default;

  virtual std::string model_name(const std::string& name, int index) const = 0;
  virtual std::unique_ptr<Card> open(const CardSetup& setup) const = 0;
};

}  // namespace edgeloam::query

/// The module's one symbol.
extern "C" __attribute__((visibility("default"))) const edgeloam::query::CardDriver*
edgeloam_card_driver();
