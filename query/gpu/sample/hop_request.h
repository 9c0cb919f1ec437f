// What the kernels of one hop are given.
#pragma once

#include <cstdint>

#include "query/gpu/sample/time_index.h"

namespace edgeloam::query {

/// One list to draw from.
struct HopRequest {
  StreamKey key;
  TimeWindow window;
  Vertex vertex;  ///< Within its type, or kNoVertex for no draws.
  std::uint32_t seed;
  std::uint32_t fanout;
  std::uint16_t edge_type;
  std::uint16_t batch;  ///< Within its wave.
};

/// What the requests of one batch, hop and edge type have in common. It has no vertex yet.
inline HopRequest blank_request(const SampleRule& rule, std::int64_t batch, std::size_t hop,
                                int edge_type) {
  return {.key = rule.stream_key(Purpose::kNeighbors, batch, hop, edge_type),
          .window = rule.window(),
          .vertex = storage::kNoVertex,
          .seed = 0,
          .fanout = rule.routes[edge_type].selections[hop].fanout,
          .edge_type = static_cast<std::uint16_t>(edge_type),
          .batch = 0};
}

/// Groups of Exclusions, each sorted and with the vertex in the high half.
struct ExclusionsView {
  const std::uint64_t* starts;  ///< By group, and the end. Null for none at all.
  const std::uint64_t* pairs;
};

struct RouteView {
  LiveView lists;
  bool weighted;
  bool is_in_time_order;
  bool by_edge_time;
  VertexClock clock;
  VertexTimes::View times;
  TimeIndex::View index;
};

struct HopView {
  const RouteView* routes;
  std::uint32_t route_count;
  const HopRequest* requests;
  ExclusionsView excluded;  ///< By edge type.
  ExclusionsView links;     ///< By batch and edge type.
  bool replace;
  bool latest;
  bool weighted;
};

}  // namespace edgeloam::query
