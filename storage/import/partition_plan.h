// Where an import cuts the vertices into partitions. It cuts between granules, which are runs of
// vertices; each function takes their bytes, and returns the granule at which each partition ends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace edgeloam::storage {

/// Each partition takes as many granules as fit, and at least one.
std::vector<std::size_t> cut_by_size(std::span<const std::uint64_t> granules,
                                     std::uint64_t partition_bytes);

/// For partitions that go to the drives in turn, so that each drive gets about equally many bytes.
std::vector<std::size_t> cut_for_drives(std::span<const std::uint64_t> granules,
                                        std::uint64_t partition_bytes, std::size_t drives);

}  // namespace edgeloam::storage
