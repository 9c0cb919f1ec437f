#pragma once

#include <cstdint>
#include <vector>

#include "query/gpu/sample/wave.h"

namespace edgeloam::query {

/// What the requests of one batch and edge type have in common.
struct WaveSegment {
  HopRequest usual;
  std::uint64_t first_request;
  std::uint32_t first_row;
  std::uint32_t first_seed;
  Vertex own_start;
  Vertex own_count;
  Vertex neighbor_start;
};

/// A request for each row of one level and each edge type, by batch, then type, then row.
struct LevelRequests {
  std::vector<std::uint32_t> groups;  ///< As in WaveHop, as are the origins.
  std::vector<std::uint64_t> firsts;  ///< By segment, and the end.
  DeviceArray<WaveSegment> segments;
  DeviceArray<std::uint64_t> origins;
  DeviceArray<HopRequest> requests;
};

/// Those of the hop that expands the level, or with `whole` those for all edges of every type.
LevelRequests requests_of(const SampleJob& job, const Wave& wave, std::size_t level, bool whole);

}  // namespace edgeloam::query
