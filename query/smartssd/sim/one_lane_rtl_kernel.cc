#include <Vone_lane.h>

#include "query/smartssd/sim/verilated_unit.h"

namespace edgeloam::query::sim {

std::unique_ptr<ComputeUnit> one_lane_rtl_kernel(const MemoryTiming& timing) {
  return std::make_unique<VerilatedUnit<Vone_lane>>(timing);
}

}  // namespace edgeloam::query::sim
