// The simulated machine, as both the host and the simulation know it.
#pragma once

#include <cstdint>

namespace edgeloam::query::sim {

inline constexpr int kCardCount = 4;

/// One bank of DDR, as on a SmartSSD. It starts above 4 GiB, so that a cut address faults.
inline constexpr std::uint64_t kMemoryBase = std::uint64_t{1} << 36;
inline constexpr std::uint64_t kMemoryBytes = std::uint64_t{4} << 30;

/// While this environment variable is set, the cards act as if P2P had not been enabled.
inline constexpr const char* kNoPeerToPeerVariable = "EDGELOAM_SIM_NO_P2P";

}  // namespace edgeloam::query::sim
