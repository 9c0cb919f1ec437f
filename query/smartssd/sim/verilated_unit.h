// The testbench around a Verilated kernel: its clock, its reset, and the control port, which it
// uses as XRT's scheduler does.
#pragma once

#include <verilated.h>

#include <array>
#include <bit>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>

#include "query/smartssd/sim/axi_memory.h"

#define EDGELOAM_ADDRESS_PINS(name)                        \
  {pins_.name##valid, pins_.name##ready, pins_.name##addr, \
   pins_.name##len,   pins_.name##size,  pins_.name##burst}
#define EDGELOAM_MASTER_PINS(name)   \
  {EDGELOAM_ADDRESS_PINS(name##_ar), \
   EDGELOAM_ADDRESS_PINS(name##_aw), \
   pins_.name##_rvalid,              \
   pins_.name##_rready,              \
   pins_.name##_rresp,               \
   pins_.name##_rlast,               \
   pins_.name##_rdata.data(),        \
   pins_.name##_wvalid,              \
   pins_.name##_wready,              \
   pins_.name##_wlast,               \
   pins_.name##_wstrb,               \
   pins_.name##_wdata.data(),        \
   pins_.name##_bvalid,              \
   pins_.name##_bready,              \
   pins_.name##_bresp}

namespace edgeloam::query::sim {

template <class Model>
class VerilatedUnit : public ComputeUnit {
 public:
  explicit VerilatedUnit(const MemoryTiming& timing)
      : context_(context_with_random_state(timing.seed)),
        pins_(context_.get()),
        memory_({EDGELOAM_MASTER_PINS(m_axi_edges), EDGELOAM_MASTER_PINS(m_axi_work)}, timing),
        random_(timing.seed),
        most_delay_(timing.stall_percent / 16),
        polls_(timing.seed % 4 >= 2) {
    pins_.s_axi_control_awvalid = pins_.s_axi_control_wvalid = pins_.s_axi_control_arvalid = 0;
    pins_.s_axi_control_bready = pins_.s_axi_control_rready = 0;
    memory_.drive();
    pins_.ap_rst_n = 0;
    for (int edge = 0; edge < 32; ++edge) {
      pins_.ap_clk = edge % 2;
      pins_.eval();
    }
    expect(memory_.quiet(), "its masters are quiet in reset");
    pins_.ap_rst_n = 1;
    tick();
    tick();
    write(kGlobalEnable, 1);
    write(kEnables, 1);
  }
  ~VerilatedUnit() override { Verilated::threadContextp(context_.get()); }

  kernel::Status run(Registers registers, MemoryPort& memory) override {
    Verilated::threadContextp(context_.get());
    memory_.begin_run(memory);
    expect(read(kControl) == kIdle, "it is idle between runs");
    for (std::uint32_t offset = kernel::register_offset(0); offset / 4 < registers.size();
         offset += 4)
      write(offset, registers[offset / 4]);
    write(kControl, kStart);
    std::uint32_t control = 0;
    for (std::uint64_t still = 0, transfers = 0; (control & kDone) == 0;) {
      still = std::exchange(transfers, memory_.transfers()) == memory_.transfers() ? still + 1 : 0;
      expect(still < kMostStillCycles, "it never hangs");
      const bool interrupted = pins_.__SYM__interrupt != 0;
      polls_ || interrupted ? (void)(control = read(kControl)) : tick();
      expect(!interrupted || (control & kDone) != 0, "it interrupts only when it is done");
    }
    expect(memory_.quiet() && (control & kStart) == 0, "it is done only once its transfers are");
    expect(read(kControl) == kIdle && pins_.__SYM__interrupt != 0,
           "a read clears done, and not the interrupt");
    write(kPending, 1);

    std::array<std::uint32_t, sizeof(kernel::Status) / 4> status{};
    for (std::uint32_t i = 0; i < status.size(); ++i)
      status[i] = read(kernel::kStatusOffset + 4 * i);
    expect(pins_.__SYM__interrupt == 0, "its interrupt can be cleared");
    return std::bit_cast<kernel::Status>(status);
  }

 private:
  enum : std::uint32_t { kControl = 0, kGlobalEnable = 4, kEnables = 8, kPending = 12 };
  enum : std::uint32_t { kStart = 1, kDone = 2, kIdle = 4 };
  // More than it takes to draw a run's worth from a list that is in the caches.
  static constexpr std::uint64_t kMostStillCycles = 1 << 23;

  static std::unique_ptr<VerilatedContext> context_with_random_state(unsigned seed) {
    auto context = std::make_unique<VerilatedContext>();
    context->threads(1);
    context->randReset(2);
    context->randSeed(static_cast<int>(seed));
    return context;
  }

  static void expect(bool holds, const char* promise) {
    if (!holds) throw std::logic_error(std::string("the kernel broke a promise: ") + promise);
  }

  // Calls `sample` just before the clock's edge.
  template <class Sample>
  void tick(Sample sample) {
    memory_.drive();
    pins_.ap_clk = 0;
    pins_.eval();
    memory_.observe();
    sample();
    pins_.ap_clk = 1;
    pins_.eval();
  }
  void tick() {
    tick([] {});
  }

  unsigned delay() { return random_() % (most_delay_ + 1); }

  // The address, the data and the readiness for the response each come after their own delay.
  void write(std::uint32_t offset, std::uint32_t value) {
    pins_.s_axi_control_awaddr = offset;
    pins_.s_axi_control_wdata = value;
    pins_.s_axi_control_wstrb = 0xf;
    const std::array delays{delay(), delay(), 2 * delay()};
    bool addressed = false;
    bool written = false;
    bool offered = false;
    for (unsigned cycle = 0; !offered || pins_.s_axi_control_bready == 0; ++cycle) {
      expect(cycle < 100, "it answers a register's write");
      pins_.s_axi_control_awvalid = !addressed && cycle >= delays[0];
      pins_.s_axi_control_wvalid = !written && cycle >= delays[1];
      pins_.s_axi_control_bready = cycle >= delays[2];
      tick([&] {
        expect(pins_.s_axi_control_bvalid ? addressed && written : !offered,
               "a response follows its write, and stays until it is taken");
        offered = pins_.s_axi_control_bvalid;
        addressed |= pins_.s_axi_control_awvalid && pins_.s_axi_control_awready;
        written |= pins_.s_axi_control_wvalid && pins_.s_axi_control_wready;
      });
    }
    pins_.s_axi_control_bready = 0;
  }

  std::uint32_t read(std::uint32_t offset) {
    pins_.s_axi_control_araddr = offset;
    const unsigned ready_from = delay();
    bool addressed = false;
    std::optional<std::uint32_t> value;
    for (unsigned cycle = 0; !value || pins_.s_axi_control_rready == 0; ++cycle) {
      expect(cycle < 100, "it answers a register's read");
      pins_.s_axi_control_arvalid = !addressed;
      pins_.s_axi_control_rready = cycle >= ready_from;
      tick([&] {
        const std::uint32_t data = pins_.s_axi_control_rdata;
        expect(pins_.s_axi_control_rvalid ? addressed && value.value_or(data) == data : !value,
               "a register's value follows its address, and stays until it is taken");
        if (pins_.s_axi_control_rvalid) value = data;
        addressed |= pins_.s_axi_control_arready != 0;
      });
    }
    pins_.s_axi_control_rready = 0;
    return *value;
  }

  std::unique_ptr<VerilatedContext> context_;
  Model pins_;
  AxiMemory memory_;
  std::minstd_rand random_;
  unsigned most_delay_;
  bool polls_;  // as XRT may, in place of waiting for the interrupt
};

}  // namespace edgeloam::query::sim

#undef EDGELOAM_MASTER_PINS
#undef EDGELOAM_ADDRESS_PINS
