#include "query/smartssd/sim/axi_memory.h"

#include <algorithm>
#include <cstring>
#include <string>

namespace edgeloam::query::sim {
namespace {

constexpr std::size_t kMostBurstsInFlight = 256;
constexpr std::uint8_t kSlaveError = 2;

void axi_rule(bool kept, const char* rule) {
  if (!kept) throw std::logic_error(std::string("the kernel broke an AXI rule: ") + rule);
}

}  // namespace

AxiMemory::AxiMemory(const std::vector<AxiMasterPins>& masters, const MemoryTiming& timing)
    : timing_(timing), random_(timing.seed) {
  for (const AxiMasterPins& pins : masters) ports_.push_back({.pins = pins});
}

void AxiMemory::begin_run(MemoryPort& memory) {
  memory_ = &memory;
  bursts_ = 0;
}

bool AxiMemory::willing() {
  return timing_.stall_percent == 0 || random_() % 100 >= timing_.stall_percent;
}

std::uint64_t AxiMemory::due_time() {
  return cycle_ + timing_.latency + (timing_.jitter != 0 ? random_() % (timing_.jitter + 1) : 0);
}

void AxiMemory::drive() {
  ++cycle_;
  bool bus_free = true;
  for (std::size_t i = 0; i < ports_.size(); ++i)
    drive_port(ports_[(cycle_ + i) % ports_.size()], bus_free);
}

void AxiMemory::drive_port(Port& port, bool& bus_free) {
  const AxiMasterPins& pins = port.pins;
  // A slave may wait for a write's data before it takes the address, and odd seeds do.
  const bool waits_for_data = timing_.stall_percent != 0 && timing_.seed % 2 == 1;
  pins.ar.ready = port.reads.size() < kMostBurstsInFlight && willing();
  pins.aw.ready = willing() && (!waits_for_data || pins.wvalid != 0 || !port.beats.empty());
  pins.wready = bus_free && pins.wvalid != 0 && willing();
  bus_free &= pins.wready == 0;

  if (!port.read_offered && bus_free && !port.reads.empty() && port.reads.front().due <= cycle_ &&
      willing()) {
    const Burst& burst = port.reads.front();
    std::memcpy(pins.rdata, burst.bytes.data(), kernel::kLineBytes);
    pins.rlast = burst.bytes.size() == kernel::kLineBytes;
    pins.rresp = burst.refused ? kSlaveError : 0;
    port.read_offered = true;
    bus_free = false;
  }
  pins.rvalid = port.read_offered;

  port.answer_offered |=
      !port.unanswered.empty() && port.unanswered.front().due <= cycle_ && willing();
  pins.bvalid = port.answer_offered;
  pins.bresp = port.answer_offered && port.unanswered.front().refused ? kSlaveError : 0;
}

void AxiMemory::observe() {
  for (Port& port : ports_) {
    if (port.read_offered && port.pins.rready != 0) {
      port.read_offered = false;
      ++transfers_;
      std::span<std::byte>& left = port.reads.front().bytes;
      left = left.subspan(kernel::kLineBytes);
      if (left.empty()) port.reads.pop_front();
    }
    observe_address(port.pins.ar, port.stalled_read, port.reads);
    observe_address(port.pins.aw, port.stalled_write, port.addressed);
    observe_writes(port);
  }
}

void AxiMemory::observe_address(const AxiMasterPins::Address& pins, Offer& stalled,
                                std::deque<Burst>& queue) {
  const Offer offer = pins.valid != 0 ? Offer({pins.address, pins.length}) : std::nullopt;
  axi_rule(!stalled || stalled == offer, "an address stays until it is taken");
  stalled = pins.ready != 0 ? std::nullopt : offer;
  if (!offer || stalled) return;
  const std::size_t bytes = (pins.length + std::size_t{1}) * kernel::kLineBytes;
  axi_rule(pins.burst == 1 && 1U << pins.size == kernel::kLineBytes &&
               pins.address % kernel::kLineBytes == 0,
           "Vitis takes only rising bursts of whole lines");
  axi_rule(pins.address % 4096 + bytes <= 4096, "a burst stays within 4 KiB");
  queue.push_back({.bytes = memory_->access(pins.address, bytes),
                   .due = due_time(),
                   .refused = bursts_++ == timing_.refused_burst});
}

void AxiMemory::observe_writes(Port& port) {
  const AxiMasterPins& pins = port.pins;
  if (port.answer_offered && pins.bready != 0) {
    const Burst& burst = port.unanswered.front();
    if (!burst.refused) std::memcpy(burst.bytes.data(), burst.written.data(), burst.bytes.size());
    port.unanswered.pop_front();
    port.answer_offered = false;
  }

  axi_rule(!port.stalled_beat || pins.wvalid != 0, "data stays until it is taken");
  if (pins.wvalid != 0) {
    Beat beat{.data = {}, .last = pins.wlast != 0};
    std::copy_n(pins.wdata, beat.data.size(), beat.data.begin());
    axi_rule(!port.stalled_beat || *port.stalled_beat == beat, "data stays until it is taken");
    axi_rule(pins.wstrb == UINT64_MAX, "this kernel writes whole lines");
    port.stalled_beat = beat;
    if (pins.wready != 0) {
      port.beats.push_back(beat);
      port.stalled_beat.reset();
      ++transfers_;
    }
  }

  for (; !port.beats.empty() && !port.addressed.empty(); port.beats.pop_front()) {
    Burst& burst = port.addressed.front();
    burst.written.push_back(port.beats.front().data);
    const bool complete = burst.written.size() * kernel::kLineBytes == burst.bytes.size();
    axi_rule(port.beats.front().last == complete, "WLAST marks a burst's last beat, and no other");
    if (!complete) continue;
    burst.due = due_time();
    port.unanswered.push_back(std::move(burst));
    port.addressed.pop_front();
  }
}

bool AxiMemory::quiet() const {
  return std::ranges::all_of(ports_, [](const Port& port) {
    return port.reads.empty() && port.addressed.empty() && port.unanswered.empty() &&
           port.beats.empty() && port.pins.ar.valid == 0 && port.pins.aw.valid == 0 &&
           port.pins.wvalid == 0;
  });
}

}  // namespace edgeloam::query::sim
