#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <random>
#include <vector>

#include "query/smartssd/sim/compute_unit.h"

namespace edgeloam::query::sim {

/// The pins of one of the kernel's AXI4 masters.
struct AxiMasterPins {
  struct Address {
    std::uint8_t &valid, &ready;
    std::uint64_t& address;
    std::uint8_t &length, &size, &burst;
  };

  Address ar, aw;
  std::uint8_t &rvalid, &rready, &rresp, &rlast;
  std::uint32_t* rdata;
  std::uint8_t &wvalid, &wready, &wlast;
  std::uint64_t& wstrb;
  const std::uint32_t* wdata;
  std::uint8_t &bvalid, &bready, &bresp;
};

/// The slave behind the kernel's masters. It throws std::logic_error where they break AXI's rules.
class AxiMemory {
 public:
  AxiMemory(const std::vector<AxiMasterPins>& masters, const MemoryTiming& timing);

  /// A write reaches the memory only with its response.
  void begin_run(MemoryPort& memory);
  /// Each cycle: drive(), let the kernel's logic settle, observe(), and raise the clock.
  void drive();
  void observe();
  bool quiet() const;
  std::uint64_t transfers() const { return transfers_; }

 private:
  using Line = std::array<std::uint32_t, kernel::kLineBytes / 4>;
  struct Burst {
    std::span<std::byte> bytes;
    std::uint64_t due = 0;
    bool refused = false;
    std::vector<Line> written{};
  };
  struct Beat {
    Line data;
    bool last;
    bool operator==(const Beat&) const = default;
  };
  using Offer = std::optional<std::pair<std::uint64_t, std::uint8_t>>;
  struct Port {
    AxiMasterPins pins;
    std::deque<Burst> reads{}, addressed{}, unanswered{};
    std::deque<Beat> beats{};
    bool read_offered = false;
    bool answer_offered = false;
    Offer stalled_read{}, stalled_write{};
    std::optional<Beat> stalled_beat{};
  };

  bool willing();
  std::uint64_t due_time();
  void drive_port(Port& port, bool& bus_free);
  void observe_address(const AxiMasterPins::Address& pins, Offer& stalled,
                       std::deque<Burst>& queue);
  void observe_writes(Port& port);

  std::vector<Port> ports_;
  MemoryTiming timing_;
  std::minstd_rand random_;
  MemoryPort* memory_ = nullptr;
  std::uint64_t cycle_ = 0;
  std::uint64_t bursts_ = 0;
  std::uint64_t transfers_ = 0;
};

}  // namespace edgeloam::query::sim
