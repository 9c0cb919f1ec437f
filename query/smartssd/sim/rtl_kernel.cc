#include <Vsampler.h>

#include "query/smartssd/sim/verilated_unit.h"

namespace edgeloam::query::sim {

std::unique_ptr<ComputeUnit> rtl_kernel(const MemoryTiming& timing) {
  return std::make_unique<VerilatedUnit<Vsampler>>(timing);
}

}  // namespace edgeloam::query::sim
